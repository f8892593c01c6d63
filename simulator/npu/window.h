// One spatial axis of a convolution or a pooling, as the kernels see it: outputs gather from an
// image.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/checked.h"

namespace convcheck::npu {

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t Size() const { return end - begin; }
  bool IsEmpty() const { return end <= begin; }
  bool operator==(const Range&) const = default;
};

// Piece `index` of [0, total), cut into pieces of `size`. Past the end it is empty.
inline Range Piece(int64_t index, int64_t size, int64_t total) {
  return {index * size, std::min((index + 1) * size, total)};
}

// Share `index` of [0, total), cut into `shares` that differ by at most 1.
inline Range Share(int64_t index, int64_t shares, int64_t total) {
  const auto start = [&](int64_t i) { return i * (total / shares) + std::min(i, total % shares); };
  return {start(index), start(index + 1)};
}

// Tap t of output o reads position o * stride + t * dilation - pad. Input i lies at position
// i * spacing, with zeros between: that is how the data gradient becomes a convolution. Either the
// stride or the spacing is 1.
struct Window {
  int64_t in = 1;
  int64_t out = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;
  int64_t spacing = 1;

  int64_t Span() const { return (in - 1) * spacing + 1; }
  int64_t Extent() const { return (kernel - 1) * dilation + 1; }
  bool operator==(const Window&) const = default;
};

// Each output reads the input of its own index.
inline Window Pointwise(int64_t size) { return {.in = size, .out = size}; }

inline std::optional<int64_t> InputAt(const Window& window, int64_t out, int64_t tap) {
  const int64_t position = out * window.stride + tap * window.dilation - window.pad;
  if (position < 0 || position >= window.Span() || position % window.spacing != 0) {
    return std::nullopt;
  }
  return position / window.spacing;
}

// The outputs at which a tap meets a real input. They are `spacing` apart, and the inputs `stride`.
struct Hits {
  int64_t first_out = 0;
  int64_t first_in = 0;
  int64_t count = 0;
};

inline Hits HitsOf(const Window& window, int64_t tap, const Range& outputs) {
  const int64_t shift = tap * window.dilation - window.pad;
  if (window.spacing == 1) {
    const int64_t begin = std::max(outputs.begin, CeilDiv(-shift, window.stride));
    const int64_t end = std::min(outputs.end, CeilDiv(window.in - shift, window.stride));
    return end <= begin ? Hits{} : Hits{begin, begin * window.stride + shift, end - begin};
  }
  const int64_t begin = std::max<int64_t>(0, CeilDiv(outputs.begin + shift, window.spacing));
  const int64_t end = std::min(window.in, CeilDiv(outputs.end + shift, window.spacing));
  return end <= begin ? Hits{} : Hits{begin * window.spacing - shift, begin, end - begin};
}

// The taps of an output that fall on the given positions.
inline Range TapsOn(const Window& window, int64_t out, const Range& positions) {
  const int64_t start = out * window.stride - window.pad;
  const int64_t begin = std::max<int64_t>(0, CeilDiv(positions.begin - start, window.dilation));
  const int64_t end = std::min(window.kernel, CeilDiv(positions.end - start, window.dilation));
  return {begin, std::max(begin, end)};
}

// Sizes stop growing here, far past any capacity, so that absurd cases still get an answer.
constexpr int64_t kCountless = int64_t{1} << 58;

inline int64_t SaturatingMul(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kCountless : std::min(product, kCountless);
}

}  // namespace convcheck::npu
