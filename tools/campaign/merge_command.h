#pragma once

#include "tools/cli/command.h"

namespace convcheck {

Command MergeCommand();

}  // namespace convcheck
