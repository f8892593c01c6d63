// Number formats, indexing and shuffles. All that differs between CUDA, HIP and the simulator is
// here. No header is included, since the run-time compilers come without any.
#pragma once

#include "parameters.cuh"

#define DEVICE __device__ __forceinline__
#define KERNEL __global__ __launch_bounds__(kBlockThreads)

namespace convcheck::kernels {

struct Half {
  unsigned short bits;
};

struct BFloat16 {
  unsigned short bits;
};

DEVICE double Widen(double value) { return value; }
DEVICE float Widen(float value) { return value; }
DEVICE float Widen(BFloat16 value) { return __uint_as_float(unsigned{value.bits} << 16); }

DEVICE float Widen(Half value) {
#ifdef __CUDA_ARCH__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  return __builtin_bit_cast(_Float16, value.bits);
#endif
}

// The type in which T is computed.
template <typename T>
using Wide = decltype(Widen(T{}));

// Rounds to nearest even.
template <typename T>
DEVICE T Narrow(Wide<T> value) {
  return value;
}

template <>
DEVICE Half Narrow<Half>(float value) {
#ifdef __CUDA_ARCH__
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return {bits};
#else
  return {__builtin_bit_cast(unsigned short, static_cast<_Float16>(value))};
#endif
}

template <>
DEVICE BFloat16 Narrow<BFloat16>(float value) {
  const unsigned bits = __float_as_uint(value);
  const unsigned rounded = value != value ? 0x7fffffff : bits + 0x7fff + (bits >> 16 & 1);
  return {static_cast<unsigned short>(rounded >> 16)};
}

// Every lane of the warp must call it.
template <typename T>
DEVICE T ShuffleXor(T value, int lane_bits) {
#if defined(__HIP__)
  return __shfl_xor(value, lane_bits);
#elif defined(__CUDA_ARCH__)
  return __shfl_xor_sync(0xffffffff, value, lane_bits);
#else
  return __shfl_xor_sync(~0ull, value, lane_bits);  // the mask has the simulator check that they do
#endif
}

// `number` is not negative.
DEVICE int Quotient(unsigned number, const Divisor& divisor) {
  return (__umulhi(number, divisor.multiplier) + number) >> divisor.shift;
}

// Returns the remainder, and leaves the quotient in `number`.
DEVICE int TakeDigit(unsigned& number, const Divisor& divisor) {
  const unsigned before = number;
  number = Quotient(before, divisor);
  return before - number * divisor.value;
}

DEVICE bool IsBelow(int index, int size) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(size);  // so also not negative
}

DEVICE unsigned ThreadInGrid() { return blockIdx.x * blockDim.x + threadIdx.x; }

struct Position {
  int n;
  int c;
  int spatial[3];
};

DEVICE Position PositionAt(const Walk& walk, unsigned step) {
  Position at;
  at.c = walk.channels_last ? TakeDigit(step, walk.c) : 0;
  at.spatial[2] = TakeDigit(step, walk.spatial[2]);
  at.spatial[1] = TakeDigit(step, walk.spatial[1]);
  at.spatial[0] = TakeDigit(step, walk.spatial[0]);
  if (!walk.channels_last) at.c = TakeDigit(step, walk.c);
  at.n = step;
  return at;
}

DEVICE int Offset(const Strides& strides, const Position& at) {
  return at.n * strides.n + at.c * strides.c + at.spatial[0] * strides.spatial[0] +
         at.spatial[1] * strides.spatial[1] + at.spatial[2] * strides.spatial[2];
}

// Whether a later value takes the place of a maximum: the first of equals stays, and so does a NaN.
template <typename A>
DEVICE bool Displaces(A later, A best) {
  return later > best || (later != later && best == best);
}

}  // namespace convcheck::kernels
