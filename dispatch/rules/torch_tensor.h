// PyTorch's rules for the strides of a dense tensor, as of 2.14. A memory format is a Layout, and
// only ranks 4 and 5 can be channels-last.
#pragma once

#include "core/tensor.h"

namespace convcheck::dispatch::torch {

struct Tensor {
  Dims sizes;
  Dims strides;
};

Tensor TensorOf(const Case& problem, Role role);

// empty(sizes, memory_format): the format's formula, on axes of size 1 too.
Tensor Empty(const Dims& sizes, Layout format);

// is_contiguous(memory_format), which ignores axes of size 1.
bool IsContiguous(const Tensor& tensor, Layout format);

// Whether suggest_memory_format() is channels-last. It does not ignore them, and allows gaps.
bool SuggestsChannelsLast(const Tensor& tensor);

inline Layout Format(bool channels_last) {
  return channels_last ? Layout::kChannelsLast : Layout::kChannelsFirst;
}

// contiguous(memory_format) and to(memory_format). Each keeps the strides where it can.
Tensor Contiguous(const Tensor& tensor, Layout format);
Tensor To(const Tensor& tensor, Layout format);

// Whether torch.convolution can say the case, on a device that takes floats.
bool CanExpress(const Case& problem);

}  // namespace convcheck::dispatch::torch
