#include "core/tensor.h"

#include "core/checked.h"

namespace convcheck {
namespace {

Dims Prepend(int64_t first, int64_t second, Dims spatial) {
  spatial.insert(spatial.begin(), {first, second});
  return spatial;
}

bool IsWeights(Role role) { return role == Role::kW || role == Role::kDw; }

}  // namespace

std::vector<Role> InputRoles(const Case& problem) {
  if (!HasWeights(problem)) {
    if (problem.dir == Direction::kForward) return {Role::kX};
    return {Role::kX, Role::kDy};
  }
  if (problem.dir == Direction::kBackwardData) return {Role::kDy, Role::kW};
  if (problem.dir == Direction::kBackwardWeights) return {Role::kX, Role::kDy};
  if (problem.bias) return {Role::kX, Role::kW, Role::kB};
  return {Role::kX, Role::kW};
}

std::vector<Role> OutputRoles(const Case& problem) {
  if (problem.dir == Direction::kBackwardWeights) {
    if (problem.bias) return {Role::kDw, Role::kDb};
    return {Role::kDw};
  }
  const Role result = problem.dir == Direction::kForward ? Role::kY : Role::kDx;
  if (problem.op == Op::kDropout) return {result, Role::kMask};
  if (problem.op == Op::kPool && problem.pool_mode == PoolMode::kMax && result == Role::kY) {
    return {result, Role::kIndex};
  }
  return {result};
}

Dims ShapeOf(const Case& problem, Role role) {
  if (role == Role::kX || role == Role::kDx) {
    return Prepend(problem.n, problem.c, PerAxis(problem, &Axis::in));
  }
  if (role == Role::kB || role == Role::kDb) return {problem.k};
  if (!IsWeights(role)) return Prepend(problem.n, OutputChannels(problem), OutputSizes(problem));
  const Dims kernel = PerAxis(problem, &Axis::kernel);
  return problem.op == Op::kDeconv ? Prepend(problem.c, problem.k / problem.groups, kernel)
                                   : Prepend(problem.k, problem.c / problem.groups, kernel);
}

int64_t CountOf(const Case& problem, Role role) { return CheckedProduct(ShapeOf(problem, role)); }

DType DTypeOf(const Case& problem, Role role) {
  if (role == Role::kIndex) return DType::kS64;
  if (role == Role::kMask) return DType::kU8;
  if (!HasWeights(problem)) return problem.dtype;
  const bool integer = IsInteger(problem.dtype);
  if (role == Role::kX || role == Role::kDy) return problem.dtype;
  if (role == Role::kW) return integer ? DType::kS8 : problem.dtype;
  if (role == Role::kB && integer) return DType::kS32;
  return problem.out_dtype.value_or(integer ? DType::kS32 : problem.dtype);
}

const Placement& PlacementOf(const Case& problem, Role role) {
  static const Placement kDense;
  if (role == Role::kX || role == Role::kDx) return problem.x;
  if (role == Role::kB || role == Role::kDb) return kDense;
  return IsWeights(role) ? problem.w : problem.y;
}

Layout LayoutOf(const Case& problem, Role role) {
  return PlacementOf(problem, role)
      .layout.value_or(IsWeights(role) ? Layout::kAny : problem.layout);
}

TensorSpec SpecOf(const Case& problem, Role role) {
  const Placement& placement = PlacementOf(problem, role);
  TensorSpec spec{.dtype = DTypeOf(problem, role),
                  .shape = ShapeOf(problem, role),
                  .strides = placement.strides,
                  .offset = placement.offset};
  if (spec.strides.empty()) {
    spec.strides = DenseStrides(spec.shape, placement.layout.value_or(problem.layout));
  }
  return spec;
}

int64_t SpanInBytes(const TensorSpec& spec) {
  return CheckedMul(SpanInElements(spec.shape, spec.strides), SizeOf(spec.dtype));
}

Values Load(const TensorView& tensor) {
  const TensorSpec& spec = tensor.spec;
  Values values(CheckedProduct(spec.shape));
  const int64_t bytes = SizeOf(spec.dtype);
  ForEachElement(spec.shape, spec.strides, [&](int64_t position, int64_t offset) {
    values[position] = LoadElement(spec.dtype, tensor.data + offset * bytes);
  });
  return values;
}

void Store(const Values& values, const TensorView& tensor) {
  const TensorSpec& spec = tensor.spec;
  const int64_t bytes = SizeOf(spec.dtype);
  ForEachElement(spec.shape, spec.strides, [&](int64_t position, int64_t offset) {
    StoreElement(spec.dtype, values[position], tensor.data + offset * bytes);
  });
}

}  // namespace convcheck
