#include "dispatch/rules/built_in.h"

#include "core/error.h"

namespace convcheck::dispatch {

std::vector<Rule> BuiltInRules() {
  std::vector<Rule> rules = {AscendDw3d(), AscendDw3dPaddingOnly(), AscendDw3dFixed(),
                             AscendDw3dGate()};
  for (const auto make : {CudnnChannelsLast, PytorchCpuConv, GlobalPool, DepthwiseVariant}) {
    rules.push_back(make(Edition::kFixed));
    rules.push_back(make(Edition::kUnfixed));
  }
  rules.push_back(OnednnFirstChoice());
  return rules;
}

Rule BuiltInRule(std::string_view name) {
  std::string names;
  for (Rule& rule : BuiltInRules()) {
    if (rule.name == name) return std::move(rule);
    names += " " + rule.name;
  }
  throw InputError(std::string(name) + ": unknown rule; there are" + names +
                   ", or give your own as a .c, .cc or .so file");
}

}  // namespace convcheck::dispatch
