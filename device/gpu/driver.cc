#include "device/gpu/driver.h"

#include <fmt/format.h>

#include <array>

#include "core/backend.h"
#include "device/gpu/hip_properties.h"
#include "device/gpu/library_search.h"

namespace convcheck::gpu {
namespace {

using Status = Driver::Status;

void BindCommonCalls(Vendor vendor, Driver& driver) {
  const auto bind = [&](auto& function, const char* cuda, const char* hip) {
    driver.library.Bind(vendor == Vendor::kNvidia ? cuda : hip, function);
  };
  bind(driver.get_error_name, "cuGetErrorName", "hipDrvGetErrorName");
  bind(driver.synchronize, "cuCtxSynchronize", "hipDeviceSynchronize");
  bind(driver.allocate, "cuMemAlloc_v2", "hipMalloc");
  bind(driver.free, "cuMemFree_v2", "hipFree");
  bind(driver.upload, "cuMemcpyHtoD_v2", "hipMemcpyHtoD");
  bind(driver.download, "cuMemcpyDtoH_v2", "hipMemcpyDtoH");
  bind(driver.copy, "cuMemcpyDtoD_v2", "hipMemcpyDtoD");
  bind(driver.fill16, "cuMemsetD16_v2", "hipMemsetD16");
  bind(driver.load_module, "cuModuleLoadData", "hipModuleLoadData");
  bind(driver.unload_module, "cuModuleUnload", "hipModuleUnload");
  bind(driver.get_function, "cuModuleGetFunction", "hipModuleGetFunction");
  bind(driver.launch, "cuLaunchKernel", "hipModuleLaunchKernel");
  bind(driver.create_event, "cuEventCreate", "hipEventCreateWithFlags");
  bind(driver.destroy_event, "cuEventDestroy_v2", "hipEventDestroy");
  bind(driver.record_event, "cuEventRecord", "hipEventRecord");
  bind(driver.milliseconds_between, "cuEventElapsedTime", "hipEventElapsedTime");
}

// A call that is made only while a device is opened, where any failure means that there is none.
template <typename... Arguments>
void SetUp(const Driver& driver, const char* symbol, Arguments... arguments) {
  Status (*function)(Arguments...) = nullptr;
  driver.library.Bind(symbol, function);
  if (const Status status = function(arguments...); status != 0) {
    throw Unavailable(
        fmt::format("no usable GPU: {} answered {}", symbol, StatusName(driver, status)));
  }
}

void RequireDevice(const Driver& driver, const char* count_symbol, int ordinal) {
  int count = 0;
  SetUp(driver, count_symbol, &count);
  if (ordinal >= count) {
    throw Unavailable(fmt::format("no GPU with device={}: the driver finds {}", ordinal, count));
  }
}

// Memory moves data on both edges of its clock.
double PeakBytesPerSecond(int kilohertz, int bus_bits) { return 2e3 * kilohertz * bus_bits / 8; }

// Values of CUdevice_attribute.
enum class CudaAttribute : uint8_t {
  kSharedBytesPerBlock = 8,
  kWarpSize = 10,
  kMultiprocessors = 16,
  kMemoryKilohertz = 36,
  kMemoryBusBits = 37,
  kMajor = 75,
  kMinor = 76,
};

DeviceInfo OpenCudaDevice(const Driver& driver, int ordinal) {
  SetUp(driver, "cuInit", 0U);
  RequireDevice(driver, "cuDeviceGetCount", ordinal);
  int device = 0;
  SetUp(driver, "cuDeviceGet", &device, ordinal);
  // The CUDA runtime inside cuDNN uses the primary context too. It is kept until the process ends.
  void* context = nullptr;
  SetUp(driver, "cuDevicePrimaryCtxRetain", &context, device);
  SetUp(driver, "cuCtxSetCurrent", context);

  std::array<char, 256> name{};
  SetUp(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size()) - 1, device);
  const auto get = [&](CudaAttribute attribute) {
    int value = 0;
    SetUp(driver, "cuDeviceGetAttribute", &value, static_cast<int>(attribute), device);
    return value;
  };
  using enum CudaAttribute;
  return {.name = name.data(),
          .architecture = fmt::format("sm_{}{}", get(kMajor), get(kMinor)),
          .warp_size = get(kWarpSize),
          .multiprocessors = get(kMultiprocessors),
          .shared_bytes_per_block = get(kSharedBytesPerBlock),
          .peak_bytes_per_second = PeakBytesPerSecond(get(kMemoryKilohertz), get(kMemoryBusBits))};
}

DeviceInfo OpenHipDevice(const Driver& driver, int ordinal) {
  RequireDevice(driver, "hipGetDeviceCount", ordinal);
  SetUp(driver, "hipSetDevice", ordinal);
  HipProperties properties{};
  SetUp(driver, "hipGetDevicePropertiesR0600", &properties, ordinal);
  return {.name = properties.name,
          .architecture = properties.architecture,
          .warp_size = properties.warp_size,
          .multiprocessors = properties.multiprocessors,
          .shared_bytes_per_block = static_cast<int64_t>(properties.shared_bytes_per_block),
          .peak_bytes_per_second =
              PeakBytesPerSecond(properties.memory_kilohertz, properties.memory_bus_bits)};
}

DynamicLibrary LoadDriverLibrary(Vendor vendor, const std::string& path) {
  if (vendor == Vendor::kNvidia) {
    return LoadFirst(path, {"libcuda.so.1"}, "the NVIDIA driver",
                     "it needs an NVIDIA GPU and its driver");
  }
  return LoadFirst(path, {"libamdhip64.so.7", "libamdhip64.so.6", RocmPath("libamdhip64.so")},
                   "the HIP runtime", "it needs an AMD GPU and ROCm 6 or later");
}

}  // namespace

Driver LoadDriver(Vendor vendor, const std::string& path, int ordinal) {
  Driver driver{.library = LoadDriverLibrary(vendor, path)};
  BindCommonCalls(vendor, driver);
  driver.info =
      vendor == Vendor::kNvidia ? OpenCudaDevice(driver, ordinal) : OpenHipDevice(driver, ordinal);
  return driver;
}

std::string StatusName(const Driver& driver, Status status) {
  const char* name = nullptr;
  if (driver.get_error_name(status, &name) != 0 || name == nullptr) {
    return fmt::format("status {}", status);
  }
  return name;
}

}  // namespace convcheck::gpu
