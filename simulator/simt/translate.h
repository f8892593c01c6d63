// The two things in CUDA and HIP source that no macro can give a meaning on the host.
#pragma once

#include <string>
#include <string_view>

namespace convcheck::simt {

// Rewrites each __shared__ declaration into references to the simulator's memory, which then knows
// the variable's name and size. All other text, and every line number, stays. A declaration that is
// not understood stays too, for the compiler to refuse.
std::string TranslateShared(std::string_view source);

// Rewrites each `Kernel<<<grid, block>>>(arguments)` into a call of Chevrons in host_api.h.
std::string TranslateLaunches(std::string_view source);

}  // namespace convcheck::simt
