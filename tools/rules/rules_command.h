// `convcheck rules`: list, explain and validate dispatch rules.
#pragma once

#include "tools/cli/command.h"

namespace convcheck {

Command RulesCommand();

}  // namespace convcheck
