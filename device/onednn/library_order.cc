#include "device/onednn/library_order.h"

#include <utility>

namespace convcheck::onednn {

TensorSpec InLibraryOrder(const Case& problem, Role role) {
  TensorSpec spec = SpecOf(problem, role);
  if (role != Role::kW && role != Role::kDw) return spec;
  spec.shape[0] /= problem.groups;
  const int64_t group_stride = spec.shape[0] * spec.strides[0];
  if (problem.op == Op::kDeconv) {
    std::swap(spec.shape[0], spec.shape[1]);
    std::swap(spec.strides[0], spec.strides[1]);
  }
  if (problem.groups > 1) {
    spec.shape.insert(spec.shape.begin(), problem.groups);
    spec.strides.insert(spec.strides.begin(), group_stride);
  }
  return spec;
}

}  // namespace convcheck::onednn
