// The weight and bias gradients of depthwise convolution, in two steps and without atomics, so that
// the result repeats. Each block writes partial sums for its channel: for each filter one for each
// tap, then one for the bias. A second kernel adds up the blocks of a column.

#include "depthwise.cuh"

namespace convcheck::kernels {

// Over groups of `team` neighbouring lanes.
template <typename T, bool kStorageSums>
DEVICE Wide<T> TeamSum(Wide<T> sum, int team) {
  for (int bit = team / 2; bit > 0; bit /= 2) sum = Add<T, kStorageSums>(sum, ShuffleXor(sum, bit));
  return sum;
}

// Each thread keeps the whole filter's sums, and the warps' sums meet in shared memory.
template <typename T, bool kStorageSums, int kFilter, int kStrideH, int kStrideW>
DEVICE void SumFixedFilter(const DepthwiseParameters& p, const T* x, const T* dy,
                           Wide<T>* partial) {
  constexpr int kSums = kFilter * kFilter + 1;
  __shared__ Wide<T> warp_sums[kBlockThreads / kLeastWarpSize][kSums];
  const FixedWindow<kFilter, kStrideH> down{p.h};
  const FixedWindow<kFilter, kStrideW> across{p.w};
  const int busy_threads =
      min(static_cast<int>(p.items - blockIdx.y * kBlockThreads), kBlockThreads);
  const int warp = threadIdx.x / warpSize;

  if (warp * warpSize < busy_threads) {
    Wide<T> sums[kSums] = {};
    for (unsigned step = FirstItem(); step < p.items; step += ItemStep()) {
      const Item item = ItemAt(p, step);
      const T* plane = x + InputPlane(p, item.n);
      const Wide<T> gradient =
          Widen(dy[OutputPlane(p, item.n, 0) + item.row * p.w.out + item.column]);
#pragma unroll
      for (int tap = 0; tap < kSums - 1; ++tap) {
        const Place row = down.Input(item.row, tap / kFilter);
        const Place column = across.Input(item.column, tap % kFilter);
        if (!row.exists || !column.exists) continue;
        const Wide<T> value = Widen(plane[row.index * p.w.in + column.index]);
        sums[tap] = Add<T, kStorageSums>(sums[tap], value * gradient);
      }
      sums[kSums - 1] = Add<T, kStorageSums>(sums[kSums - 1], gradient);
    }
#pragma unroll
    for (int i = 0; i < kSums; ++i) {
      const Wide<T> sum = TeamSum<T, kStorageSums>(sums[i], warpSize);
      if (threadIdx.x % warpSize == 0) warp_sums[warp][i] = sum;
    }
  }
  __syncthreads();
  if (threadIdx.x >= kSums) return;
  Wide<T> sum = 0;
  for (int i = 0; i * warpSize < busy_threads; ++i) {
    sum = Add<T, kStorageSums>(sum, warp_sums[i][threadIdx.x]);
  }
  partial[(blockIdx.y * p.channels + blockIdx.x) * kSums + threadIdx.x] = sum;
}

// A team of lanes takes one sum at a time. Short sums get small teams.
template <typename T, bool kStorageSums, int kStrideH, int kStrideW>
DEVICE void SumAnyFilter(const DepthwiseParameters& p, const T* x, const T* dy, Wide<T>* partial) {
  const auto [down, across, multiplier, taps] = Specialised<kAny, kStrideH, kStrideW>(p);
  const int count = multiplier * (taps + 1);
  int team = warpSize;
  while (team > 1 && p.items <= 4u * team) team /= 2;
  const int lane = threadIdx.x % warpSize;
  const int member = lane % team;

  for (int first = (threadIdx.x - lane) / team; first < count; first += kBlockThreads / team) {
    const int own = first + lane / team;
    const int filter = own / (taps + 1);
    const int tap = own % (taps + 1);
    const int kh = tap / p.w.kernel;
    const int kw = tap % p.w.kernel;
    Wide<T> sum = 0;
    for (unsigned step = blockIdx.y * team + member; own < count && step < p.items;
         step += gridDim.y * team) {
      const Item item = ItemAt(p, step);
      Wide<T> term = Widen(dy[OutputPlane(p, item.n, filter) + item.row * p.w.out + item.column]);
      if (tap < taps) {
        const Place row = down.Input(item.row, kh);
        const Place column = across.Input(item.column, kw);
        if (!row.exists || !column.exists) continue;
        term *= Widen(x[InputPlane(p, item.n) + row.index * p.w.in + column.index]);
      }
      sum = Add<T, kStorageSums>(sum, term);
    }
    sum = TeamSum<T, kStorageSums>(sum, team);
    if (own < count && member == 0) {
      partial[(blockIdx.y * p.channels + blockIdx.x) * count + own] = sum;
    }
  }
}

template <typename T, bool kStorageSums, int kFilter, int kStrideH, int kStrideW>
KERNEL void DepthwiseWeightGradient(DepthwiseParameters p, const T* __restrict__ x,
                                    const T* __restrict__ dy, Wide<T>* __restrict__ partial) {
  if constexpr (kFilter == kAny) {
    SumAnyFilter<T, kStorageSums, kStrideH, kStrideW>(p, x, dy, partial);
  } else {
    SumFixedFilter<T, kStorageSums, kFilter, kStrideH, kStrideW>(p, x, dy, partial);
  }
}

template <typename T, bool kStorageSums>
KERNEL void DepthwiseAddPartials(int block_rows, int filters, int taps,
                                 const Wide<T>* __restrict__ partial, T* __restrict__ dw,
                                 T* __restrict__ db) {
  const int count = filters * (taps + 1);
  const int own = ThreadInGrid();
  if (!IsBelow(own, count)) return;
  Wide<T> sum = 0;
  for (int row = 0; row < block_rows; ++row) {
    sum = Add<T, kStorageSums>(sum, partial[row * count + own]);
  }
  const int filter = own / (taps + 1);
  const int tap = own % (taps + 1);
  if (tap < taps) {
    dw[filter * taps + tap] = Narrow<T>(sum);
  } else if (db) {
    db[filter] = Narrow<T>(sum);
  }
}

}  // namespace convcheck::kernels
