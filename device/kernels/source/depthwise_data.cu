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
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += kBlockThreads) filters[i] = w[blockIdx.x * count + i];
  __syncthreads();
  return filters;
}

template <typename T, bool kStorageSums>
struct Strip {
  DEVICE explicit Strip(Wide<T> start) {
#pragma unroll
    for (int j = 0; j < kStripRows; ++j) sums[j] = start;
  }

  DEVICE void AddProduct(int j, Wide<T> value, Wide<T> weight) {
    sums[j] = Add<T, kStorageSums>(sums[j], value * weight);
  }

  // Adds all that kRows rows of a plane, from `top` on, give the strip. Row r reaches element j
  // through the filter's row kFirstTap + r * kPerRow + j * kPerElement, if there is one.
  template <int kFilter, int kRows, int kFirstTap, int kPerRow, int kPerElement>
  DEVICE void AddPatch(const T* plane, int height, int width, int top, const Place* columns,
                       const Wide<T>* filter) {
    // All loads come first, so that they are in flight together.
    T patch[kRows][kFilter];
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const T* row = plane + (static_cast<long long>(top + r) * width + columns[0].index);
#pragma unroll
      for (int kw = 0; kw < kFilter; ++kw) {
        const bool exists = IsBelow(top + r, height) & columns[kw].exists;
        patch[r][kw] = exists ? row[columns[kw].index - columns[0].index] : T{};
      }
    }
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
#pragma unroll
      for (int kw = 0; kw < kFilter; ++kw) {
        // Multiplying the zeros instead would make NaN of an infinite weight.
        if (!(IsBelow(top + r, height) & columns[kw].exists)) continue;
#pragma unroll
        for (int j = 0; j < kStripRows; ++j) {
          const int kh = kFirstTap + r * kPerRow + j * kPerElement;
          if (IsBelow(kh, kFilter)) AddProduct(j, Widen(patch[r][kw]), filter[kh * kFilter + kw]);
        }
      }
    }
  }

  // Adds what a plane gives the strip through a filter of any shape, tap by tap.
  template <bool kGradient, typename Down, typename Across>
  DEVICE void AddFilter(const T* plane, int width, const Down& down, const Across& across, int top,
                        int own_column, const T* filter) {
    for (int kw = 0; kw < across.Taps(); ++kw) {
      const Place column = kGradient ? across.Output(own_column, kw) : across.Input(own_column, kw);
      for (int kh = 0; column.exists && kh < down.Taps(); ++kh) {
        const Wide<T> weight = Widen(filter[kh * across.Taps() + kw]);
#pragma unroll
        for (int j = 0; j < kStripRows; ++j) {
          const Place row = kGradient ? down.Output(top + j, kh) : down.Input(top + j, kh);
          if (row.exists) AddProduct(j, Widen(plane[row.index * width + column.index]), weight);
        }
      }
    }
  }

  DEVICE void Store(T* plane, int height, int width, int top, int column) const {
#pragma unroll
    for (int j = 0; j < kStripRows; ++j) {
      if (IsBelow(top + j, height)) plane[(top + j) * width + column] = Narrow<T>(sums[j]);
    }
  }

  Wide<T> sums[kStripRows];
};

template <typename T, int kFilter>
struct FilterInRegisters {
  DEVICE explicit FilterInRegisters(const T* filter) {
#pragma unroll
    for (int i = 0; i < kFilter * kFilter; ++i) taps[i] = Widen(filter[i]);
  }

  Wide<T> taps[kFilter == kAny ? 1 : kFilter * kFilter];
};

template <typename T, bool kStorageSums, int kFilter, int kStrideH, int kStrideW>
KERNEL void DepthwiseForward(DepthwiseParameters p, const T* __restrict__ x,
                             const T* __restrict__ w, const T* __restrict__ bias,
                             T* __restrict__ y) {
  const auto [down, across, multiplier, taps] = Specialised<kFilter, kStrideH, kStrideW>(p);
  const T* filters = ShareFilters(w, multiplier * taps);
  if (FirstItem() >= p.items) return;
  const FilterInRegisters<T, kStrideH == kAny ? kAny : kFilter> fixed(filters);

  for (unsigned step = FirstItem(); step < p.items; step += ItemStep()) {
    const Item item = ItemAt(p, step);
    const int top = item.row * kStripRows;
    const T* plane = x + InputPlane(p, item.n);
    for (int m = 0; m < multiplier; ++m) {
      Strip<T, kStorageSums> strip(bias ? Widen(bias[blockIdx.x * multiplier + m]) : 0);
      if constexpr (kFilter != kAny && kStrideH != kAny) {
        Place columns[kFilter];
#pragma unroll
        for (int kw = 0; kw < kFilter; ++kw) columns[kw] = across.Input(item.column, kw);
        strip.template AddPatch<kFilter, (kStripRows - 1) * kStrideH + kFilter, 0, 1, -kStrideH>(
            plane, p.h.in, p.w.in, down.Input(top, 0).index, columns, fixed.taps);
      } else {
        strip.template AddFilter<false>(plane, p.w.in, down, across, top, item.column,
                                        filters + m * taps);
      }
      strip.Store(y + OutputPlane(p, item.n, m), p.h.out, p.w.out, top, item.column);
    }
  }
}

template <typename T, bool kStorageSums, int kFilter, int kStrideH, int kStrideW>
KERNEL void DepthwiseDataGradient(DepthwiseParameters p, const T* __restrict__ dy,
                                  const T* __restrict__ w, T* __restrict__ dx) {
  const auto [down, across, multiplier, taps] = Specialised<kFilter, kStrideH, kStrideW>(p);
  const T* filters = ShareFilters(w, multiplier * taps);
  if (FirstItem() >= p.items) return;
  const FilterInRegisters<T, kStrideH == kAny ? kAny : kFilter> fixed(filters);

  for (unsigned step = FirstItem(); step < p.items; step += ItemStep()) {
    const Item item = ItemAt(p, step);
    const int top = item.row * kStripRows + p.first_row;
    Strip<T, kStorageSums> strip(0);
    if constexpr (kFilter != kAny && kStrideH != kAny) {
      // first_row makes a window start at the top of each strip. These many more reach into it.
      constexpr int kAbove = (kFilter - 1) / kStrideH;
      Place columns[kFilter];
#pragma unroll
      for (int kw = 0; kw < kFilter; ++kw) columns[kw] = across.Output(item.column, kw);
      strip.template AddPatch<kFilter, kAbove + kStripRows / kStrideH, kAbove * kStrideH, -kStrideH,
                              1>(dy + OutputPlane(p, item.n, 0), p.h.out, p.w.out,
                                 down.Output(top, 0).index - kAbove, columns, fixed.taps);
    } else {
      for (int m = 0; m < multiplier; ++m) {
        strip.template AddFilter<true>(dy + OutputPlane(p, item.n, m), p.w.out, down, across, top,
                                       item.column, filters + m * taps);
      }
    }
    strip.Store(dx + InputPlane(p, item.n), p.h.in, p.w.in, top, item.column);
  }
}

}  // namespace convcheck::kernels
