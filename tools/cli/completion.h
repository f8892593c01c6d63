// Shell completions, written from the commands themselves.
#pragma once

#include "tools/cli/command.h"

namespace convcheck {

// `others` are all commands but this one.
Command CompletionCommand(std::vector<Command> others);

}  // namespace convcheck
