// The rules that come with convcheck. docs/dispatch.md describes each.
#pragma once

#include <string_view>
#include <vector>

#include "dispatch/rule.h"

namespace convcheck::dispatch {

// A rule as it ships, or with the fault that it once had.
enum class Edition : uint8_t { kFixed, kUnfixed };

Rule AscendDw3d();
Rule AscendDw3dPaddingOnly();
Rule AscendDw3dFixed();
Rule AscendDw3dGate();
Rule CudnnChannelsLast(Edition edition);
Rule PytorchCpuConv(Edition edition);
Rule GlobalPool(Edition edition);
Rule DepthwiseVariant(Edition edition);
Rule OnednnFirstChoice();

std::vector<Rule> BuiltInRules();

// Throws InputError.
Rule BuiltInRule(std::string_view name);

}  // namespace convcheck::dispatch
