// A depthwise convolution for channels-last tensors, as a plugin. It has a planted bug, which
// -DFIXED mends.
//
//   cc -shared -fPIC -O2 -I include examples/plugin/depthwise.c -o libdepthwise.so
//   ./convcheck fuzz --backend plugin:lib=libdepthwise.so --op conv --cases 5000
#include <string.h>

#include "convcheck/plugin.h"

enum { kLanes = 4 };
typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));

CONVCHECK_PLUGIN("my depthwise", "1.0")

const char* convcheck_supports(const convcheck_case* p, int32_t implementation,
                               convcheck_contract* contract) {
  (void)implementation;
  if (p->op != CONVCHECK_CONV || p->dir != CONVCHECK_FWD) return "only forward convolution";
  if (p->dtype != CONVCHECK_F32 || p->rank > 2) return "only f32, with one or two axes";
  if (p->groups != p->c || p->k != p->c) return "only depthwise";
  if (!(p->dense & CONVCHECK_NHWC)) return "only channels last";
  // The last vector of a pixel is loaded whole, however few channels are left.
  contract->over_read = (kLanes - 1) * sizeof(float);
  return NULL;
}

// One output pixel's channels from `c` on, of which `lanes` exist.
static Vector Sum(const convcheck_case* p, const float* image, int64_t oh, int64_t ow, int64_t c,
                  int64_t lanes) {
  Vector sum = {0};
  if (p->bias) memcpy(&sum, (const float*)p->b.data + c, sizeof sum);
  const int64_t taps = p->kernel[0] * p->kernel[1];
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t ih = oh * p->stride[0] - p->pad[0] + tap / p->kernel[1] * p->dilation[0];
    const int64_t iw = ow * p->stride[1] - p->pad[1] + tap % p->kernel[1] * p->dilation[1];
    if (ih < 0 || ih >= p->in[0] || iw < 0 || iw >= p->in[1]) continue;
    Vector x, w = {0};
    memcpy(&x, image + (ih * p->in[1] + iw) * p->c + c, sizeof x);
    for (int i = 0; i < lanes; ++i) w[i] = ((const float*)p->w.data)[(c + i) * taps + tap];
    sum += x * w;
  }
  return sum;
}

const char* convcheck_run(const convcheck_case* p, int32_t implementation) {
  (void)implementation;
  float* y = p->y.data;
  for (int64_t n = 0; n < p->n; ++n) {
    const float* image = (const float*)p->x.data + n * p->in[0] * p->in[1] * p->c;
    for (int64_t pixel = 0; pixel < p->out[0] * p->out[1]; ++pixel, y += p->c) {
      for (int64_t c = 0; c < p->c; c += kLanes) {
        const int64_t lanes = p->c - c < kLanes ? p->c - c : kLanes;
        const Vector sum = Sum(p, image, pixel / p->out[1], pixel % p->out[1], c, lanes);
#ifdef FIXED
        memcpy(y + c, &sum, lanes * sizeof(float));
#else
        // The next pixel overwrites the spare lanes, so every value is right. The last has no next.
        memcpy(y + c, &sum, sizeof sum);
#endif
      }
    }
  }
  return NULL;
}
