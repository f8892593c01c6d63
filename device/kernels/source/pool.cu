// Max and average pooling with any window and any strides. A thread computes one element; the
// gradient gathers from the windows over its input, so it needs no atomics.

#include "common.cuh"

namespace convcheck::kernels {

// How many of the places 0, step, 2 * step, ... lie below `limit`.
DEVICE int StepsBelow(int limit, const Divisor& step) {
  return limit <= 0 ? 0 : Quotient(limit - 1, step) + 1;
}

// The taps of one window that fall on the input.
struct Taps {
  int first;  // its place in the input
  int count;
  int padded_count;  // with those that fall on padding
};

DEVICE Taps TapsOf(const Window& window, int out) {
  const int start = out * window.stride.value - window.pad;
  const int skipped = min(StepsBelow(-start, window.dilation), window.kernel);
  const int end = min(StepsBelow(window.in - start, window.dilation), window.kernel);
  return {start + skipped * window.dilation.value, end - skipped,
          min(StepsBelow(window.padded_in - start, window.dilation), window.kernel)};
}

DEVICE int AverageDivisor(const PoolParameters& p, const Position& out) {
  int divisor = 1;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const Taps taps = TapsOf(p.windows[axis], out.spatial[axis]);
    divisor *= p.counts_padding ? taps.padded_count : taps.count;
  }
  return divisor;
}

DEVICE int IndexInPlane(const PoolParameters& p, const Position& in) {
  return (in.spatial[0] * p.windows[1].in + in.spatial[1]) * p.windows[2].in + in.spatial[2];
}

// Max pooling writes `y` unless that is null, and `index`, which lies like y.
template <typename T, bool kMax>
KERNEL void PoolForward(PoolParameters p, const T* __restrict__ x, T* __restrict__ y,
                        long long* __restrict__ index) {
  if (ThreadInGrid() >= p.walk.count) return;
  const Position out = PositionAt(p.walk, ThreadInGrid());
  const Taps deep = TapsOf(p.windows[0], out.spatial[0]);
  const Taps down = TapsOf(p.windows[1], out.spatial[1]);
  const Taps across = TapsOf(p.windows[2], out.spatial[2]);
  Wide<T> result = kMax ? __uint_as_float(0xff800000) : 0;  // minus infinity
  int best = -1;
  for (int d = 0; d < deep.count; ++d) {
    for (int h = 0; h < down.count; ++h) {
      for (int w = 0; w < across.count; ++w) {
        const Position in = {out.n,
                             out.c,
                             {deep.first + d * p.windows[0].dilation.value,
                              down.first + h * p.windows[1].dilation.value,
                              across.first + w * p.windows[2].dilation.value}};
        const Wide<T> value = Widen(x[Offset(p.x, in)]);
        if (!kMax) {
          result += value;
        } else if (best < 0 || Displaces(value, result)) {
          result = value;
          best = IndexInPlane(p, in);
        }
      }
    }
  }
  if (kMax) {
    index[Offset(p.y, out)] = best;
  } else {
    result /= max(AverageDivisor(p, out), 1);
  }
  if (y) y[Offset(p.y, out)] = Narrow<T>(result);
}

// The outputs whose windows span an input, though a dilated one may step over it.
struct Outputs {
  int first;
  int end;
};

DEVICE Outputs OutputsOver(const Window& window, int in) {
  const int padded = in + window.pad;
  return {StepsBelow(padded - (window.kernel - 1) * window.dilation.value, window.stride),
          min(StepsBelow(padded + 1, window.stride), window.out)};
}

DEVICE bool HasTapOn(const Window& window, int out, int in) {
  unsigned distance = in + window.pad - out * window.stride.value;
  return TakeDigit(distance, window.dilation) == 0;
}

template <typename T, bool kMax>
KERNEL void PoolGradient(PoolParameters p, const T* __restrict__ dy,
                         const long long* __restrict__ index, T* __restrict__ dx) {
  if (ThreadInGrid() >= p.walk.count) return;
  const Position in = PositionAt(p.walk, ThreadInGrid());
  const Outputs deep = OutputsOver(p.windows[0], in.spatial[0]);
  const Outputs down = OutputsOver(p.windows[1], in.spatial[1]);
  const Outputs across = OutputsOver(p.windows[2], in.spatial[2]);
  Wide<T> sum = 0;
  for (int d = deep.first; d < deep.end; ++d) {
    if (!HasTapOn(p.windows[0], d, in.spatial[0])) continue;
    for (int h = down.first; h < down.end; ++h) {
      if (!HasTapOn(p.windows[1], h, in.spatial[1])) continue;
      for (int w = across.first; w < across.end; ++w) {
        if (!HasTapOn(p.windows[2], w, in.spatial[2])) continue;
        const Position out = {in.n, in.c, {d, h, w}};
        const int offset = Offset(p.y, out);
        if (!kMax) {
          sum += Widen(dy[offset]) / AverageDivisor(p, out);
        } else if (index[offset] == IndexInPlane(p, in)) {
          sum += Widen(dy[offset]);
        }
      }
    }
  }
  dx[Offset(p.x, in)] = Narrow<T>(sum);
}

}  // namespace convcheck::kernels
