// One NVIDIA or AMD GPU, used from one thread on the default stream.
//
//   gpu::Device device(gpu::Vendor::kNvidia, spec);
//   gpu::Module module = device.LoadModule(cubin);
//   device.Launch(device.FindKernel(module, "scale"), {.grid = {8, 1, 1}}, arguments);
//
// A fault in a kernel surfaces at a later call, as a Fault that spoils the worker. Lack of device
// memory is Unsupported, and any other failure a std::runtime_error.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/backend_spec.h"
#include "device/gpu/driver.h"

namespace convcheck::gpu {

// Handles release what they hold, and may outlive their Device. Device addresses are std::byte*,
// for the sake of arithmetic: the host must not follow them.
using Memory = std::shared_ptr<std::byte>;

struct Module {
  std::shared_ptr<void> handle;
};

struct Kernel {
  Module module;
  void* function = nullptr;
};

struct LaunchShape {
  std::array<unsigned, 3> grid = {1, 1, 1};
  std::array<unsigned, 3> block = {1, 1, 1};
  unsigned dynamic_shared_bytes = 0;
};

// Of every allocation, in bytes.
constexpr int64_t kDeviceAlignment = 256;

class Device {
 public:
  // Reads the options `device` (an ordinal) and `driver` (a library's path), which every GPU
  // backend takes. Throws Unavailable, saying what is missing.
  Device(Vendor vendor, const BackendSpec& spec);

  const DeviceInfo& Info() const { return driver_->info; }

  // "NVIDIA H100 80GB HBM3 (sm_90)", for BackendInfo.
  std::string Description() const;

  Memory Allocate(int64_t bytes) const;
  void Upload(std::byte* to, std::span<const std::byte> from) const;
  void Download(std::span<std::byte> to, const std::byte* from) const;
  void Copy(std::byte* to, const std::byte* from, int64_t bytes) const;
  void Fill16(std::byte* to, uint16_t value, int64_t count) const;

  // A cubin or an AMD code object.
  Module LoadModule(std::string_view image) const;
  Kernel FindKernel(const Module& module, const std::string& name) const;

  // `arguments` point to the values of the kernel's parameters. It returns before the kernel ends.
  void Launch(const Kernel& kernel, const LaunchShape& shape, std::span<void*> arguments) const;

  void Synchronize() const;

  // The device's time for what `work` enqueues, between two events.
  double Seconds(const std::function<void()>& work) const;

 private:
  void Check(Driver::Status status, std::string_view doing) const;

  std::shared_ptr<const Driver> driver_;
  // A driver gives its pages back to the system with the last allocation in them. Holding one
  // spares each small check that round trip.
  Memory held_;
};

}  // namespace convcheck::gpu
