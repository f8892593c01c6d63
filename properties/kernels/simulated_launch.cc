// The module and launch calls of the CUDA driver and the HIP runtime, for tests. A kernel that a
// real compiler put in a module is run by its name on the simulator; the machine code itself never
// runs. All other calls come from the stand-in driver, which this library is linked to.

#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "device/kernels/simt_backend.h"
#include "simulator/simt/simt.h"

extern "C" int cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes);
extern "C" int cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes);

namespace convcheck::kernels {
namespace {

constexpr int kInvalidImage = 200;
constexpr int kNotFound = 500;
constexpr int kLaunchFailed = 719;
constexpr size_t kLargestBuffer = size_t{1} << 18;

int warp_size = 0;

// "PoolForward<Half, true>".
std::string SourceName(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  std::string name = demangled ? demangled.get() : "";
  for (const std::string_view noise : {"void ", "convcheck::kernels::"}) {
    while (name.find(noise) != std::string::npos) name.erase(name.find(noise), noise.size());
  }
  return name.substr(0, name.find('('));
}

// A pointer argument, with a copy of the device's memory from there to the end of its allocation.
struct Mirror {
  void* device = nullptr;
  std::vector<std::byte> bytes;
  std::byte* host = nullptr;
};

Mirror Download(void* address) {
  Mirror mirror = {.device = address, .bytes = std::vector<std::byte>(kLargestBuffer)};
  size_t size = 0;
  for (size_t step = kLargestBuffer / 2; step > 0; step /= 2) {
    if (cuMemcpyDtoH_v2(mirror.bytes.data(), address, size + step) == 0) size += step;
  }
  mirror.bytes.resize(size);
  mirror.host = size > 0 ? mirror.bytes.data() : static_cast<std::byte*>(address);
  return mirror;
}

// No other parameter of the project's kernels has the size of a pointer.
void RunMirrored(const simt::Kernel& kernel, simt::Launch launch, void** arguments) {
  std::vector<Mirror> mirrors;
  mirrors.reserve(kernel.parameter_count);
  for (size_t i = 0; i < kernel.parameter_count; ++i) {
    const void* value = arguments[i];
    if (kernel.parameter_bytes[i] == sizeof(void*)) {
      Mirror& mirror = mirrors.emplace_back(Download(*static_cast<void**>(arguments[i])));
      launch.buffers.push_back({"device memory", mirror.host, std::ssize(mirror.bytes), true});
      value = static_cast<const void*>(&mirror.host);
    }
    launch.arguments.emplace_back(static_cast<const std::byte*>(value), kernel.parameter_bytes[i]);
  }
  simt::Run(kernel, launch, {.warp_size = warp_size});
  for (const Mirror& mirror : mirrors) {
    if (!mirror.bytes.empty()) cuMemcpyHtoD_v2(mirror.device, mirror.host, mirror.bytes.size());
  }
}

int LoadModule(void** module, const void* image, int lanes) {
  warp_size = lanes;
  *module = &warp_size;
  return std::memcmp(image, "\177ELF", 4) == 0 ? 0 : kInvalidImage;
}

}  // namespace

extern "C" {

int cuModuleLoadData(void** module, const void* image) { return LoadModule(module, image, 32); }
int hipModuleLoadData(void** module, const void* image) { return LoadModule(module, image, 64); }

int cuModuleUnload(void* /*module*/) { return 0; }

int cuModuleGetFunction(const simt::Kernel** function, void* /*module*/, const char* symbol) {
  *function = FindSimtKernel(SourceName(symbol));
  return *function == nullptr ? kNotFound : 0;
}

int cuLaunchKernel(const simt::Kernel* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void* /*stream*/, void** arguments, void** /*extra*/) {
  try {
    RunMirrored(*function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes},
                arguments);
    return 0;
  } catch (const simt::KernelFault& fault) {
    std::fprintf(stderr, "%s\n", fault.what());
    return kLaunchFailed;
  }
}

[[gnu::alias("cuModuleUnload")]] decltype(cuModuleUnload) hipModuleUnload;
[[gnu::alias("cuModuleGetFunction")]] decltype(cuModuleGetFunction) hipModuleGetFunction;
[[gnu::alias("cuLaunchKernel")]] decltype(cuLaunchKernel) hipModuleLaunchKernel;

}  // extern "C"
}  // namespace convcheck::kernels
