#include "dispatch/rules/ascend_formulas.h"

#include <algorithm>
#include <cmath>

#include "core/checked.h"

namespace convcheck::dispatch::ascend {
namespace {

constexpr int64_t kRun = 16;  // output positions in a tile, and the lanes of a pixel

// Unsigned sums and products wrap, and C++20 defines the conversion back.
int64_t Add(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }
int64_t Mul(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }
int64_t Narrow(int64_t value) { return static_cast<int32_t>(value); }

// The output rows that the formula allows for under one run.
int64_t RowsUnderRun(int64_t width) {
  if (width >= kRun) return width % kRun == 0 ? 1 : 2;
  width = std::max<int64_t>(width, 1);
  return CeilDiv(kRun, width) + (kRun % width != 0 ? 1 : 0);
}

}  // namespace

bool PaddingIsValid(const Operands& operands) {
  const Dims& pad = operands.padding;
  int64_t h = 0;
  int64_t w = 0;
  if (pad.size() == 2 || pad.size() == 4) {
    const auto middle = pad.begin() + std::ssize(pad) / 2;
    h = *std::max_element(pad.begin(), middle);
    w = *std::max_element(middle, pad.end());
  }
  return h < operands.extent_h && w < operands.extent_w;
}

bool TakesStrideShortcut(const Operands& operands) {
  const int64_t top = operands.padding.at(0);
  const int64_t bottom = operands.padding.size() == 4 ? operands.padding[1] : top;
  return top == 0 && bottom == 0 && operands.extent_h == 1 && operands.stride_h > 1;
}

Operands WithStrideShortcut(Operands operands) {
  if (TakesStrideShortcut(operands)) operands.stride_h = 1;
  return operands;
}

L1Need WrappedNeed(const Operands& operands) {
  const bool is_narrow = operands.dy_width < kRun;
  const int64_t rows = RowsUnderRun(is_narrow ? Narrow(operands.dy_width) : operands.dy_width);
  const int64_t further_rows = Narrow((rows - 1) * Narrow(operands.stride_h));
  int64_t pixels = Mul(Add(operands.extent_h, further_rows), Narrow(operands.x_width));
  if (is_narrow) pixels = Add(pixels, kRun - 1) / kRun * kRun;
  const int64_t tile = kRun * kRun * operands.dy_bytes;
  const int64_t band = Narrow(Mul(pixels, kRun * operands.x_bytes));
  return {tile, band, Narrow(tile + band)};
}

L1Need ExactNeed(const Operands& operands) {
  // A double is exact up to 2^53, far beyond any L1.
  const auto real = [](int64_t value) { return static_cast<double>(value); };
  const double further_rows = real(RowsUnderRun(operands.dy_width) - 1) * real(operands.stride_h);
  double pixels = (real(operands.extent_h) + further_rows) * real(operands.x_width);
  if (operands.dy_width < kRun) pixels = std::ceil(pixels / kRun) * kRun;
  const int64_t tile = kRun * kRun * operands.dy_bytes;
  const int64_t band = std::llround(std::min(pixels * real(kRun * operands.x_bytes), 0x1p61));
  return {tile, band, tile + band};
}

}  // namespace convcheck::dispatch::ascend
