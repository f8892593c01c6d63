// The commands that run backends on cases.
#pragma once

#include "tools/cli/command.h"

namespace convcheck {

Command CheckCommand();
Command FuzzCommand();
Command EvalCommand();
Command BackendsCommand();
Command VersionCommand(std::string commit);

}  // namespace convcheck
