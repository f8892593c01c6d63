// Local response normalisation, across channels or within one. A thread computes one element.

#include "common.cuh"

namespace convcheck::kernels {

DEVICE float Power(float base, float exponent) { return powf(base, exponent); }
DEVICE double Power(double base, double exponent) { return pow(base, exponent); }

// The sum of the elements around `at`, or of their squares.
template <bool kSquares, typename T>
DEVICE Wide<T> WindowSum(const T* values, const Strides& strides, const Walk& walk,
                         const Position& at, const int* before, const int* after) {
  const int last_c = min(at.c + after[0], walk.c.value - 1);
  const int last_d = min(at.spatial[0] + after[1], walk.spatial[0].value - 1);
  const int last_h = min(at.spatial[1] + after[2], walk.spatial[1].value - 1);
  const int last_w = min(at.spatial[2] + after[3], walk.spatial[2].value - 1);
  Wide<T> sum = 0;
  for (int d = max(at.spatial[0] - before[1], 0); d <= last_d; ++d) {
    for (int h = max(at.spatial[1] - before[2], 0); h <= last_h; ++h) {
      for (int w = max(at.spatial[2] - before[3], 0); w <= last_w; ++w) {
        for (int c = max(at.c - before[0], 0); c <= last_c; ++c) {
          const Wide<T> value = Widen(values[Offset(strides, {at.n, c, {d, h, w}})]);
          sum += kSquares ? value * value : value;
        }
      }
    }
  }
  return sum;
}

template <typename T>
DEVICE Wide<T> LrnScale(const LrnParameters& p, const T* x, const Position& at) {
  const Wide<T> squares = WindowSum<true>(x, p.x, p.walk, at, p.before, p.after);
  return static_cast<Wide<T>>(p.shift) + static_cast<Wide<T>>(p.alpha_over_size) * squares;
}

template <typename T>
KERNEL void LrnForward(LrnParameters p, const T* __restrict__ x, T* __restrict__ y) {
  if (ThreadInGrid() >= p.walk.count) return;
  const Position at = PositionAt(p.walk, ThreadInGrid());
  const Wide<T> factor = Power(LrnScale(p, x, at), static_cast<Wide<T>>(-p.beta));
  y[Offset(p.y, at)] = Narrow<T>(Widen(x[Offset(p.x, at)]) * factor);
}

// The first step of the gradient: what an output gives its own input, and what it gives each input
// in its window through the scale. Both lie like x.
template <typename T>
KERNEL void LrnGradientTerms(LrnParameters p, const T* __restrict__ x, const T* __restrict__ dy,
                             Wide<T>* __restrict__ direct, Wide<T>* __restrict__ through_scale) {
  if (ThreadInGrid() >= p.walk.count) return;
  const Position at = PositionAt(p.walk, ThreadInGrid());
  const int offset = Offset(p.x, at);
  const Wide<T> scale = LrnScale(p, x, at);
  const Wide<T> term = Widen(dy[Offset(p.y, at)]) * Power(scale, static_cast<Wide<T>>(-p.beta));
  direct[offset] = term;
  through_scale[offset] = term * (Widen(x[offset]) / scale);
}

template <typename T>
KERNEL void LrnGradient(LrnParameters p, const T* __restrict__ x,
                        const Wide<T>* __restrict__ direct,
                        const Wide<T>* __restrict__ through_scale, T* __restrict__ dx) {
  if (ThreadInGrid() >= p.walk.count) return;
  const Position at = PositionAt(p.walk, ThreadInGrid());
  const int offset = Offset(p.x, at);
  // The windows that hold an element form the mirror image of its own.
  const Wide<T> sum = WindowSum<false>(through_scale, p.x, p.walk, at, p.after, p.before);
  const Wide<T> factor = static_cast<Wide<T>>(2 * p.alpha_over_size * p.beta);
  dx[offset] = Narrow<T>(direct[offset] - factor * Widen(x[offset]) * sum);
}

}  // namespace convcheck::kernels
