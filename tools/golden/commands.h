// The commands `golden record|verify` and `bugs list|replay|reproducer`.
#pragma once

#include "tools/cli/command.h"

namespace convcheck {

Command GoldenCommand();
Command BugsCommand();

}  // namespace convcheck
