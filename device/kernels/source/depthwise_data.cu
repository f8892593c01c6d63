// Depthwise convolution and its data gradient. A thread computes a strip of kStripRows elements,
// one below another, so a warp's loads and stores are coalesced. Where filter and stride are fixed,
// the filter sits in registers and each value is loaded once for the whole strip.

#include "depthwise.cuh"

namespace convcheck::kernels {

// Copies the filters of this block's channel into shared memory.
template <typename T>
DEVICE const T* ShareFilters(const T* w, int count) {
  extern __shared__ double dynamic_shared[];
  T* filters = reinterpret_cast<T*>(dynamic_shared);
  for (int i = threadIdx.x; i < count; i += kBlockThreads) filters[i] = w[blockIdx.x * count + i];
  __syncthreads();
  return filters;
}

template <typename T, int kFilter>
struct FilterInRegisters {
  DEVICE explicit FilterInRegisters(const T* filter) {
#pragma unroll
    for (int i = 0; i < kFilter * kFilter; ++i) taps[i] = Widen(filter[i]);
  }

  Wide<T> taps[kFilter == kAny ? 1 : kFilter * kFilter];
};

template <typename T>
DEVICE void StoreStrip(const Wide<T>* sums, T* plane, int top, int column, int rows, int columns) {
#pragma unroll
  for (int j = 0; j < kStripRows; ++j) {
    if (IsBelow(top + j, rows)) plane[(top + j) * columns + column] = Narrow<T>(sums[j]);
  }
}

template <typename T, bool kStorageSums, int kFilter, int kStrideH, int kStrideW>
KERNEL void DepthwiseForward(DepthwiseParameters p, const T* __restrict__ x,
                             const T* __restrict__ w, const T* __restrict__ bias,
                             T* __restrict__ y) {
  const FixedWindow<kFilter, kStrideH> down{p.h};
  const FixedWindow<kFilter, kStrideW> across{p.w};
  const int multiplier = kFilter == kAny ? p.multiplier : 1;
  const int taps = down.Taps() * across.Taps();
  const T* filters = ShareFilters(w, multiplier * taps);
  if (FirstItem() >= p.items) return;
  const FilterInRegisters<T, kFilter> fixed(filters);

  for (unsigned step = FirstItem(); step < p.items; step += ItemStep()) {
    const Item item = ItemAt(p, step);
    const int top = item.row * kStripRows;
    const T* plane = x + InputPlane(p, item.n);
    for (int m = 0; m < multiplier; ++m) {
      const Wide<T> start = bias ? Widen(bias[blockIdx.x * multiplier + m]) : 0;
      Wide<T> sums[kStripRows];
#pragma unroll
      for (int j = 0; j < kStripRows; ++j) sums[j] = start;

      if constexpr (kFilter != kAny && kStrideH != kAny) {
#pragma unroll
        for (int r = 0; r < (kStripRows - 1) * kStrideH + kFilter; ++r) {
#pragma unroll
          for (int kw = 0; kw < kFilter; ++kw) {
            const int row = down.Input(top, r);
            const int column = across.Input(item.column, kw);
            const bool inside = IsBelow(row, p.h.in) && IsBelow(column, p.w.in);
            const Wide<T> value = inside ? Widen(plane[row * p.w.in + column]) : 0;
#pragma unroll
            for (int j = 0; j < kStripRows; ++j) {
              const int kh = r - j * kStrideH;
              if (!inside || !IsBelow(kh, kFilter)) continue;
              sums[j] = Add<T, kStorageSums>(sums[j], value * fixed.taps[kh * kFilter + kw]);
            }
          }
        }
      } else {
        for (int kh = 0; kh < down.Taps(); ++kh) {
          for (int kw = 0; kw < across.Taps(); ++kw) {
            const int column = across.Input(item.column, kw);
            if (!IsBelow(column, p.w.in)) continue;
            const Wide<T> weight = Widen(filters[m * taps + kh * across.Taps() + kw]);
#pragma unroll
            for (int j = 0; j < kStripRows; ++j) {
              const int row = down.Input(top + j, kh);
              if (!IsBelow(row, p.h.in)) continue;
              sums[j] = Add<T, kStorageSums>(sums[j], Widen(plane[row * p.w.in + column]) * weight);
            }
          }
        }
      }
      StoreStrip(sums, y + OutputPlane(p, item.n, m), top, item.column, p.h.out, p.w.out);
    }
  }
}

template <typename T, bool kStorageSums, int kFilter, int kStrideH, int kStrideW>
KERNEL void DepthwiseDataGradient(DepthwiseParameters p, const T* __restrict__ dy,
                                  const T* __restrict__ w, T* __restrict__ dx) {
  const FixedWindow<kFilter, kStrideH> down{p.h};
  const FixedWindow<kFilter, kStrideW> across{p.w};
  const int multiplier = kFilter == kAny ? p.multiplier : 1;
  const int taps = down.Taps() * across.Taps();
  const T* filters = ShareFilters(w, multiplier * taps);
  if (FirstItem() >= p.items) return;
  const FilterInRegisters<T, kFilter> fixed(filters);

  for (unsigned step = FirstItem(); step < p.items; step += ItemStep()) {
    const Item item = ItemAt(p, step);
    const int top = item.row * kStripRows + p.first_row;
    Wide<T> sums[kStripRows] = {};

    if constexpr (kFilter != kAny && kStrideH != kAny) {
      // first_row makes a window start at the top of each strip, so which tap joins which pair of
      // rows is known at compile time.
      const T* plane = dy + OutputPlane(p, item.n, 0);
      const int top_output = (top + p.h.pad) / kStrideH;
#pragma unroll
      for (int r = -((kFilter - 1) / kStrideH); r <= (kStripRows - 1) / kStrideH; ++r) {
#pragma unroll
        for (int kw = 0; kw < kFilter; ++kw) {
          const int row = top_output + r;
          const int column = across.Output(item.column, kw);
          const bool inside = IsBelow(row, p.h.out) && column >= 0;
          const Wide<T> value = inside ? Widen(plane[row * p.w.out + column]) : 0;
#pragma unroll
          for (int j = 0; j < kStripRows; ++j) {
            const int kh = j - r * kStrideH;
            if (!inside || !IsBelow(kh, kFilter)) continue;
            sums[j] = Add<T, kStorageSums>(sums[j], value * fixed.taps[kh * kFilter + kw]);
          }
        }
      }
    } else {
      for (int m = 0; m < multiplier; ++m) {
        const T* plane = dy + OutputPlane(p, item.n, m);
        for (int kw = 0; kw < across.Taps(); ++kw) {
          const int column = across.Output(item.column, kw);
          for (int kh = 0; column >= 0 && kh < down.Taps(); ++kh) {
            const Wide<T> weight = Widen(filters[m * taps + kh * across.Taps() + kw]);
#pragma unroll
            for (int j = 0; j < kStripRows; ++j) {
              const int row = down.Output(top + j, kh);
              if (row < 0) continue;
              sums[j] =
                  Add<T, kStorageSums>(sums[j], Widen(plane[row * p.w.out + column]) * weight);
            }
          }
        }
      }
    }
    StoreStrip(sums, dx + InputPlane(p, item.n), top, item.column, p.h.in, p.w.in);
  }
}

}  // namespace convcheck::kernels
