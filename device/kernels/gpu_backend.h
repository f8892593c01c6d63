// The backends `cuda` and `hip`: the project's kernels on a GPU, each compiled at its first use.
#pragma once

#include <memory>

#include "core/backend.h"

namespace convcheck {

// Options: device, driver, rtc (the compiler's library), and those of planner.h.
std::unique_ptr<Backend> MakeCudaBackend(const BackendSpec& spec);
std::unique_ptr<Backend> MakeHipBackend(const BackendSpec& spec);

}  // namespace convcheck
