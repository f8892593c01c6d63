#include "dispatch/rules/torch_tensor.h"

#include <algorithm>

namespace convcheck::dispatch::torch {
namespace {

constexpr size_t kBatch = 0;
constexpr size_t kChannels = 1;

bool CanBeChannelsLast(const Tensor& tensor) {
  return tensor.sizes.size() == 4 || tensor.sizes.size() == 5;
}

bool IsEmpty(const Tensor& tensor) { return std::ranges::count(tensor.sizes, 0) > 0; }

std::vector<size_t> InnermostFirst(size_t rank, Layout format) {
  const bool channels_last = format == Layout::kChannelsLast;
  std::vector<size_t> order;
  if (channels_last) order.push_back(kChannels);
  for (size_t axis = rank; axis-- > 0;) {
    if (!channels_last || axis != kChannels) order.push_back(axis);
  }
  return order;
}

}  // namespace

Tensor TensorOf(const Case& problem, Role role) {
  TensorSpec spec = SpecOf(problem, role);
  return {std::move(spec.shape), std::move(spec.strides)};
}

Tensor Empty(const Dims& sizes, Layout format) {
  Tensor tensor{sizes, Dims(sizes.size())};
  int64_t stride = 1;
  for (const size_t axis : InnermostFirst(sizes.size(), format)) {
    tensor.strides[axis] = stride;
    stride *= format == Layout::kChannelsLast ? sizes[axis] : std::max<int64_t>(sizes[axis], 1);
  }
  return tensor;
}

bool IsContiguous(const Tensor& tensor, Layout format) {
  if (format == Layout::kChannelsLast && !CanBeChannelsLast(tensor)) return false;
  if (format == Layout::kChannelsFirst && IsEmpty(tensor)) return true;
  int64_t expected = 1;
  for (const size_t axis : InnermostFirst(tensor.sizes.size(), format)) {
    if (tensor.sizes[axis] != 1 && tensor.strides[axis] != expected) return false;
    expected *= tensor.sizes[axis];
  }
  return true;
}

bool SuggestsChannelsLast(const Tensor& tensor) {
  if (!CanBeChannelsLast(tensor) || IsEmpty(tensor) || tensor.strides[kChannels] == 0) return false;
  int64_t least = 0;
  for (const size_t axis : InnermostFirst(tensor.sizes.size(), Layout::kChannelsLast)) {
    if (tensor.strides[axis] < least) return false;
    // With one element in each sample, both formats have the same strides.
    if (axis == kBatch) return least != tensor.strides[kChannels];
    least = tensor.strides[axis] * tensor.sizes[axis];
  }
  return false;
}

Tensor Contiguous(const Tensor& tensor, Layout format) {
  return IsContiguous(tensor, format) ? tensor : Empty(tensor.sizes, format);
}

Tensor To(const Tensor& tensor, Layout format) {
  return Format(SuggestsChannelsLast(tensor)) == format ? tensor : Empty(tensor.sizes, format);
}

bool CanExpress(const Case& problem) {
  return HasWeights(problem) && !IsInteger(problem.dtype) && !problem.out_dtype &&
         std::ranges::all_of(problem.axes, [](const Axis& axis) {
           return axis.pad >= 0 && axis.pad_end == axis.pad &&
                  axis.output_pad < std::max(axis.stride, axis.dilation);
         });
}

}  // namespace convcheck::dispatch::torch
