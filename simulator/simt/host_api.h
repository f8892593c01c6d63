// The host's side of CUDA and HIP, as far as a launch function needs it: <<< >>>, the calls that
// usually surround a launch, and the 16-bit types. It stands in for the vendors' headers when a
// user's file is compiled for the simulator, after prelude.h.
#pragma once

#include "simulator/simt/prelude.h"

// NOLINTBEGIN: the names are CUDA's and HIP's.
struct dim3 {
  constexpr dim3(unsigned x_size = 1, unsigned y_size = 1, unsigned z_size = 1)
      : x(x_size), y(y_size), z(z_size) {}
  unsigned x, y, z;
};

namespace convcheck::simt {

// The program that loads the file defines this.
void LaunchFromHost(const Kernel& kernel, const Dim3& grid, const Dim3& block, size_t shared_bytes,
                    const void* const* arguments);

template <typename Body, typename... Arguments>
void Enter(Body body, Arguments... arguments) {
  body(arguments...);
}

// Takes what stands between the chevrons, and returns a function of the kernel's arguments. `body`
// calls the kernel, which lets the compiler deduce its template arguments.
template <typename Body>
auto Chevrons(Body body, const char* name, dim3 grid, dim3 block, size_t shared_bytes = 0,
              const void* /*stream*/ = nullptr) {
  return [=](auto... arguments) {
    const void* const addresses[] = {&body, &arguments...};
    LaunchFromHost(MakeKernel(name, &Enter<Body, decltype(arguments)...>), {grid.x, grid.y, grid.z},
                   {block.x, block.y, block.z}, shared_bytes, addresses);
  };
}

}  // namespace convcheck::simt

// A launch has ended when it returns, and a fault in it ends the run, so these never fail.
#define SIMT_RUNTIME(api)                                                                      \
  enum api##Error_t{api##Success};                                                             \
  using api##Stream_t = struct api##Stream*;                                                   \
  inline api##Error_t api##GetLastError() { return api##Success; }                             \
  inline api##Error_t api##PeekAtLastError() { return api##Success; }                          \
  inline api##Error_t api##DeviceSynchronize() { return api##Success; }                        \
  inline api##Error_t api##StreamSynchronize(api##Stream_t) { return api##Success; }           \
  inline const char* api##GetErrorString(api##Error_t) { return "no error"; }                  \
  inline api##Error_t api##Memset(void* to, int value, size_t bytes) {                         \
    __builtin_memset(to, value, bytes);                                                        \
    return api##Success;                                                                       \
  }                                                                                            \
  inline api##Error_t api##MemsetAsync(void* to, int value, size_t bytes, api##Stream_t = 0) { \
    return api##Memset(to, value, bytes);                                                      \
  }
SIMT_RUNTIME(cuda)
SIMT_RUNTIME(hip)
#undef SIMT_RUNTIME

// clang-format off
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
// clang-format on
#define HIP_KERNEL_NAME(...) __VA_ARGS__

using __half = _Float16;
using half = _Float16;
inline float __half2float(__half value) { return value; }
inline __half __float2half(float value) { return static_cast<__half>(value); }
inline __half __float2half_rn(float value) { return static_cast<__half>(value); }

struct __nv_bfloat16 {
  __nv_bfloat16() = default;
  __nv_bfloat16(float value) {
    const unsigned wide = __float_as_uint(value);
    bits = value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  operator float() const { return __uint_as_float(unsigned{bits} << 16); }
  unsigned short bits;
};
using __hip_bfloat16 = __nv_bfloat16;
inline float __bfloat162float(__nv_bfloat16 value) { return value; }
inline __nv_bfloat16 __float2bfloat16(float value) { return value; }
// NOLINTEND
