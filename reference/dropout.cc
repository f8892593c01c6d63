// Dropout under a given mask: kept elements are scaled by 1 / (1 - p), and the rest are 0.

#include "reference/reference.h"

namespace convcheck::reference {

Tensors Dropout(const Case& problem, const Tensors& inputs) {
  const bool forward = problem.dir == Direction::kForward;
  const Values& mask = inputs.at(Role::kMask);
  Values values = inputs.at(forward ? Role::kX : Role::kDy);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = mask[i] != 0 && problem.p < 1 ? values[i] / (1 - problem.p) : 0;
  }
  return {{forward ? Role::kY : Role::kDx, values}, {Role::kMask, mask}};
}

}  // namespace convcheck::reference
