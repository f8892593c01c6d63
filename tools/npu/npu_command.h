// `convcheck npu simulate`.
#pragma once

#include "tools/cli/command.h"

namespace convcheck {

Command NpuCommand();

}  // namespace convcheck
