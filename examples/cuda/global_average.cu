// Global average pooling in CUDA, which is valid HIP too. It has a planted bug, which -DFIXED
// mends.
//
//   ./convcheck fuzz --backend simt:file=examples/cuda/global_average.cu --op pool --cases 3000
//
// With a GPU, cuda or hip takes the place of simt.
#include "convcheck/plugin.h"

constexpr int kThreads = 64;

// One block for each (n, c) plane.
template <typename T>
__global__ void GlobalAverage(const T* x, T* y, int plane) {
  __shared__ T sums[kThreads];
  T sum = 0;
  for (int i = threadIdx.x; i < plane; i += kThreads) sum += x[blockIdx.x * plane + i];
  sums[threadIdx.x] = sum;
  __syncthreads();
  for (int step = kThreads / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
#ifdef FIXED
    __syncthreads();
#else
    // The rest is one warp's work. But since Volta its lanes need not run in step.
    if (step > 32) __syncthreads();
#endif
  }
  if (threadIdx.x == 0) y[blockIdx.x] = sums[0] / plane;
}

CONVCHECK_PLUGIN("my pooling", "1.0")

const char* convcheck_supports(const convcheck_case* p, int32_t, convcheck_contract*) {
  if (p->op != CONVCHECK_POOL || p->dir != CONVCHECK_FWD || p->mode == CONVCHECK_MAX) {
    return "only forward average pooling";
  }
  for (int i = 0; i < p->rank; ++i) {
    if (p->kernel[i] != p->in[i] || p->pad[i] != 0 || p->out[i] != 1 || p->dilation[i] != 1) {
      return "only a window that is the whole input";
    }
  }
  if (p->dtype != CONVCHECK_F32) return "only f32";
  return p->dense & CONVCHECK_NCHW ? nullptr : "only channels first";
}

const char* convcheck_run(const convcheck_case* p, int32_t) {
  const int plane = p->in[0] * p->in[1] * p->in[2];
  GlobalAverage<<<p->n * p->c, kThreads>>>(static_cast<const float*>(p->x.data),
                                           static_cast<float*>(p->y.data), plane);
  return nullptr;
}
