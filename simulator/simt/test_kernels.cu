// Small kernels, sound and broken, in plain CUDA and HIP. All take (x, y, n).

__global__ void Coordinates(const float*, float* y, int) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int i = block * blockDim.x * blockDim.y * blockDim.z + thread;
  y[i] = i;
}

__global__ void CopyFrom(const float* x, float* y, int n) {
  y[threadIdx.x] = x[n + int(threadIdx.x)];
}
__global__ void CopyTo(const float* x, float* y, int n) {
  y[n + int(threadIdx.x)] = x[threadIdx.x];
}
__global__ void CopyBytes(const float* x, float* y, int n) { memcpy(y, x, n); }
__global__ void WriteInput(const float* x, float*, int) { const_cast<float*>(x)[2] = 0; }

__global__ void LoadVector(const float* x, float* y, int n) {
  const float4 four = *reinterpret_cast<const float4*>(x + n);
  y[0] = four.x + four.y + four.z + four.w;
}

__constant__ float kTable[4] = {5, 6, 7, 8};
__global__ void ReadConstant(const float*, float* y, int n) { y[0] = kTable[n]; }

template <bool kBarrier>
__global__ void Reverse(const float* x, float* y, int) {
  __shared__ float tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  if (kBarrier) __syncthreads();
  y[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

// Only the first block fills the memory that all read.
__global__ void TrustEarlierBlock(const float*, float* y, int) {
  __shared__ float value;
  if (blockIdx.x == 0 && threadIdx.x == 0) value = 1;
  __syncthreads();
  if (threadIdx.x == 0) y[blockIdx.x] = value;
}

template <bool kBarrier>
__global__ void TreeSum(const float* x, float* y, int) {
  extern __shared__ float sums[];
  sums[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    if (kBarrier) __syncthreads();
  }
  if (threadIdx.x == 0) y[0] = sums[0];
}

// kLanes is what the last step takes for the size of a warp; 0 asks the device.
template <int kLanes>
__global__ void BlockSum(const float* x, float* y, int) {
  __shared__ float warp_sums[32];
  float sum = x[threadIdx.x];
  for (int offset = warpSize / 2; offset > 0; offset /= 2) sum += __shfl_down(sum, offset);
  if (threadIdx.x % warpSize == 0) warp_sums[threadIdx.x / warpSize] = sum;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < blockDim.x / (kLanes ? kLanes : warpSize); ++warp)
    sum += warp_sums[warp];
  y[0] = sum;
}

template <bool kMasked>
__global__ void WarpSumOf32(const float* x, float* y, int) {
  float sum = x[threadIdx.x];
  for (int offset = 16; offset > 0; offset /= 2) {
    sum += kMasked ? __shfl_down_sync(0xffffffff, sum, offset) : __shfl_down(sum, offset);
  }
  if (threadIdx.x % warpSize == 0) atomicAdd(y, sum);
}

__global__ void WarpFunctions(const float* x, float* y, int) {
  const int lane = threadIdx.x;
  y += 8 * lane;
  y[0] = __shfl(x[lane], 3, 8);
  y[1] = __shfl_up(x[lane], 2, 8);
  y[2] = __shfl_down(x[lane], 2, 8);
  y[3] = __shfl_xor(double(x[lane]), 5);
  y[4] = __ballot_sync(0xffffffff, lane == 1 || lane == 4);
  y[5] = 2 * __any(lane == 7) + __all(lane < 31);
  y[6] = lane < 4 ? __shfl_sync(0xf, x[lane], 9) : __shfl_sync(0xfffffff0, x[lane], 9);
  y[7] = __syncthreads_count(lane % 4 == 0);
}

__global__ void SwapWithinWarp(const float* x, float* y, int) {
  volatile __shared__ float tile[32];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncwarp();
  y[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void ShuffleWithoutSome(const float* x, float* y, int) {
  if (threadIdx.x < 16) y[threadIdx.x] = __shfl_sync(0xffffffff, x[threadIdx.x], 0);
  __syncthreads();
}

__global__ void StaticFilter(const float* x, float* y, int n) {
  __shared__ float filter[9], neighbour[9];
  if (threadIdx.x < n) filter[threadIdx.x] = x[threadIdx.x];
  if (threadIdx.x < 9) neighbour[threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x == 0) y[0] = filter[n - 1] + neighbour[0];
}

extern __shared__ __align__(16) unsigned char block_memory[];

extern "C" __global__ void __launch_bounds__(32) DynamicFilter(const float* x, float* y, int n) {
  volatile float* filter = reinterpret_cast<float*>(block_memory);
  if (threadIdx.x < n) filter[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) y[0] = filter[n - 1];
}

__global__ void ReturnBeforeBarrier(const float*, float* y, int n) {
  if (threadIdx.x >= n) return;
  __syncthreads();
  y[threadIdx.x] = 1;
}

__global__ void TwoBarriers(const float*, float*, int n) {
  if (threadIdx.x < n) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

__global__ void PlainSum(const float* x, float* y, int) {
  y[0] += x[blockIdx.x * blockDim.x + threadIdx.x];
}

__global__ void AtomicSum(const float* x, float* y, int) {
  atomicAdd(y, x[blockIdx.x * blockDim.x + threadIdx.x]);
}

__global__ void LockedSum(const float* x, float* y, int) {
  __shared__ int lock;
  if (threadIdx.x == 0) lock = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  y[0] += x[threadIdx.x];
  atomicExch(&lock, 0);
}

__global__ void SetFlag(const float*, float* y, int) { y[0] = 1; }

// The block that finishes last adds up what the others stored.
__global__ void LastBlockSum(const float* x, float* y, int) {
  y[2 + blockIdx.x] = x[blockIdx.x];
  __threadfence();
  if (atomicAdd(y + 1, 1) != gridDim.x - 1) return;
  for (int block = 0; block < gridDim.x; ++block) y[0] += y[2 + block];
}

namespace convcheck::simt {

extern const Kernel kTestKernels[] = {
    SIMT_KERNEL(Coordinates),
    SIMT_KERNEL(CopyFrom),
    SIMT_KERNEL(CopyTo),
    SIMT_KERNEL(CopyBytes),
    SIMT_KERNEL(WriteInput),
    SIMT_KERNEL(LoadVector),
    SIMT_KERNEL(ReadConstant),
    SIMT_KERNEL(Reverse<true>),
    SIMT_KERNEL(Reverse<false>),
    SIMT_KERNEL(TrustEarlierBlock),
    SIMT_KERNEL(TreeSum<true>),
    SIMT_KERNEL(TreeSum<false>),
    SIMT_KERNEL(BlockSum<0>),
    SIMT_KERNEL(BlockSum<32>),
    SIMT_KERNEL(WarpSumOf32<true>),
    SIMT_KERNEL(WarpSumOf32<false>),
    SIMT_KERNEL(WarpFunctions),
    SIMT_KERNEL(SwapWithinWarp),
    SIMT_KERNEL(ShuffleWithoutSome),
    SIMT_KERNEL(StaticFilter),
    SIMT_KERNEL(DynamicFilter),
    SIMT_KERNEL(ReturnBeforeBarrier),
    SIMT_KERNEL(TwoBarriers),
    SIMT_KERNEL(PlainSum),
    SIMT_KERNEL(AtomicSum),
    SIMT_KERNEL(LockedSum),
    SIMT_KERNEL(SetFlag),
    SIMT_KERNEL(LastBlockSum),
    {},
};

}  // namespace convcheck::simt
