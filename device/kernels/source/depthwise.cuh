// What the three directions of depthwise convolution share. Tensors are dense and channels first.
// blockIdx.x is the input channel, and the blocks of that column walk its planes together.
//
// kFilter is 3 or 4 for a square, undilated filter with multiplier 1, and kStrideH and kStrideW are
// 1 or 2; else they are kAny. With kStorageSums every sum is rounded to the storage type.
#pragma once

#include "common.cuh"

namespace convcheck::kernels {

template <typename T, bool kStorageSums>
DEVICE Wide<T> Add(Wide<T> sum, Wide<T> term) {
  return kStorageSums ? Widen(Narrow<T>(sum + term)) : sum + term;
}

struct Place {
  int index;
  bool exists;
};

// A Window in which what the specialisation fixes is a constant.
template <int kFilter, int kStride>
struct FixedWindow {
  const Window& window;

  DEVICE int Taps() const { return kFilter == kAny ? window.kernel : kFilter; }
  DEVICE int Dilation() const { return kFilter == kAny ? window.dilation.value : 1; }
  DEVICE int Stride() const { return kStride == kAny ? window.stride.value : kStride; }

  // The input under a tap of an output's window.
  DEVICE Place Input(int out, int tap) const {
    const int in = out * Stride() - window.pad + tap * Dilation();
    return {in, IsBelow(in, window.in)};
  }

  // The output whose window has that tap over an input.
  DEVICE Place Output(int in, int tap) const {
    const int start = in + window.pad - tap * Dilation();
    const int out = kStride == kAny ? Quotient(max(start, 0), window.stride) : start / Stride();
    return {out, out * Stride() == start && IsBelow(out, window.out)};
  }
};

template <int kFilter, int kStrideH, int kStrideW>
struct Specialised {
  DEVICE explicit Specialised(const DepthwiseParameters& p)
      : down{p.h},
        across{p.w},
        multiplier(kFilter == kAny ? p.multiplier : 1),
        taps(down.Taps() * across.Taps()) {}

  FixedWindow<kFilter, kStrideH> down;
  FixedWindow<kFilter, kStrideW> across;
  int multiplier;
  int taps;
};

struct Item {
  int n;
  int row;
  int column;
};

DEVICE Item ItemAt(const DepthwiseParameters& p, unsigned step) {
  const int column = TakeDigit(step, p.columns);
  const int row = TakeDigit(step, p.rows);
  return {static_cast<int>(step), row, column};
}

DEVICE unsigned FirstItem() { return blockIdx.y * kBlockThreads + threadIdx.x; }
DEVICE unsigned ItemStep() { return gridDim.y * kBlockThreads; }

// The planes of this block's channel, in the input and for one of its filters in the output.
DEVICE int InputPlane(const DepthwiseParameters& p, int n) {
  return (n * p.channels + blockIdx.x) * p.h.in * p.w.in;
}
DEVICE int OutputPlane(const DepthwiseParameters& p, int n, int filter) {
  return ((n * p.channels + blockIdx.x) * p.multiplier + filter) * p.h.out * p.w.out;
}

}  // namespace convcheck::kernels
