#include "core/case.h"

#include <cmath>

#include "core/checked.h"

namespace convcheck {

Dims PerAxis(const Case& problem, int64_t Axis::* field) {
  Dims values;
  values.reserve(problem.axes.size());
  for (const Axis& axis : problem.axes) values.push_back(axis.*field);
  return values;
}

int64_t KernelExtent(const Axis& axis) {
  return CheckedAdd(CheckedMul(axis.dilation, axis.kernel - 1), 1);
}

int64_t OutputSize(const Case& problem, const Axis& axis) {
  if (!HasWindow(problem)) return axis.in;
  const int64_t padding = CheckedAdd(axis.pad, axis.pad_end);
  if (problem.op == Op::kDeconv) {
    const int64_t reach = CheckedAdd(CheckedMul(axis.in - 1, axis.stride), KernelExtent(axis));
    return CheckedAdd(CheckedAdd(reach, axis.output_pad), CheckedMul(padding, -1));
  }
  const int64_t slack = CheckedAdd(CheckedAdd(axis.in, padding), -KernelExtent(axis));
  if (!problem.ceil) return CheckedAdd(FloorDiv(slack, axis.stride), 1);
  const int64_t last = CeilDiv(slack, axis.stride);
  const bool starts_past_input = CheckedMul(last, axis.stride) >= CheckedAdd(axis.in, axis.pad);
  return starts_past_input ? last : CheckedAdd(last, 1);
}

Dims OutputSizes(const Case& problem) {
  Dims sizes;
  sizes.reserve(problem.axes.size());
  for (const Axis& axis : problem.axes) sizes.push_back(OutputSize(problem, axis));
  return sizes;
}

int64_t TightPadEnd(const Case& problem, const Axis& axis) {
  if (problem.op == Op::kDeconv) return axis.pad_end - axis.output_pad;
  return (OutputSize(problem, axis) - 1) * axis.stride + KernelExtent(axis) - axis.in - axis.pad;
}

double Work(const Case& problem) {
  double work = static_cast<double>(problem.n) * static_cast<double>(problem.c);
  if (HasWeights(problem)) {
    const int64_t outputs_per_group = problem.k / problem.groups;
    work *= static_cast<double>(outputs_per_group);
  }
  for (const Axis& axis : problem.axes) {
    const int64_t windows = problem.op == Op::kDeconv ? axis.in : OutputSize(problem, axis);
    work *= static_cast<double>(windows) * static_cast<double>(axis.kernel);
  }
  if (problem.op == Op::kLrn) {
    const size_t window_rank = problem.lrn.mode == LrnMode::kAcross ? 1 : problem.axes.size();
    work *= std::pow(problem.lrn.size, window_rank);
  }
  return work;
}

}  // namespace convcheck
