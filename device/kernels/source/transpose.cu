// Channels first to channels last and back, at any rank: each image is a matrix of channels by
// positions. A tile passes through shared memory, so that loads and stores are both coalesced.

#include "common.cuh"

namespace convcheck::kernels {

// A block is kTileSide threads wide.
template <typename T>
KERNEL void Transpose(TransposeParameters p, const T* __restrict__ from, T* __restrict__ to) {
  __shared__ T tile[kTileSide][kTileSide + 1];  // the odd width spreads a column over the banks
  for (unsigned step = blockIdx.x; step < p.tiles; step += gridDim.x) {
    if (step != blockIdx.x) __syncthreads();
    unsigned image = step;
    const int left = TakeDigit(image, p.tile_columns) * kTileSide;
    const int top = TakeDigit(image, p.tile_rows) * kTileSide;
    const int start = image * p.rows * p.columns;
    const int height = min(p.rows - top, kTileSide);
    const int width = min(p.columns - left, kTileSide);
    const int lane = threadIdx.x;
    for (int i = threadIdx.y; lane < width && i < height; i += blockDim.y) {
      tile[i][lane] = from[start + (top + i) * p.columns + left + lane];
    }
    __syncthreads();
    for (int i = threadIdx.y; lane < height && i < width; i += blockDim.y) {
      to[start + (left + i) * p.rows + top + lane] = tile[lane][i];
    }
  }
}

}  // namespace convcheck::kernels
