// `convcheck export`: writes a case as a vendor's command, a program or a bug report.
#pragma once

#include "tools/cli/command.h"

namespace convcheck {

Command ExportCommand();

}  // namespace convcheck
