// The device layer itself, on the stand-in drivers and on whatever GPU there is.

#include "device/gpu/device.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>

#include "core/case_text.h"
#include "core/error.h"
#include "device/cudnn/cudnn_backend.h"
#include "device/gpu/device_buffers.h"
#include "device/miopen/miopen_backend.h"
#include "properties/gpu/test_backends.h"

namespace convcheck::gpu {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const BackendSpec kStandInDriver = {.options = {{"driver", kStandInLibrary}}};

// Holds one tensor, x, of three floats.
class OneTensor final : public Buffers {
 public:
  const TensorView& Tensor(Role /*role*/) override { return view_; }
  std::span<std::byte> Allocate(std::string_view /*name*/, int64_t bytes,
                                int64_t /*alignment*/) override {
    return memory_.emplace_back(bytes, std::byte{0x4b});
  }

 private:
  std::deque<std::vector<std::byte>> memory_;
  TensorView view_{.spec = SpecOf(ParseCase("dropout n=1 c=1 in=3 p=0 x_offset=5"), Role::kX),
                   .data = Allocate("x", 12, 4).data()};
};

class DeviceMemory : public testing::TestWithParam<std::tuple<Vendor, BackendSpec>> {
 protected:
  void SetUp() override {
    const auto& [vendor, spec] = GetParam();
    try {
      device.emplace(vendor, spec);
    } catch (const Unavailable& reason) {
      ASSERT_NE(spec, kStandInDriver) << reason.what();
      GTEST_SKIP() << reason.what();
    }
  }

  std::optional<Device> device;
  OneTensor host;
};

TEST_P(DeviceMemory, MirrorsATensorAtItsOffset) {
  Store({1, 2, 3}, host.Tensor(Role::kX));
  RunOnDevice(*device, host, [&](DeviceBuffers& buffers) {
    std::byte* x = buffers.Tensor(Role::kX).data;
    EXPECT_EQ(reinterpret_cast<uintptr_t>(x) % kDeviceAlignment, 20);
    EXPECT_GE(device->Seconds([&] { device->Copy(x, x + 8, 4); }), 0);
  });
  EXPECT_EQ(Load(host.Tensor(Role::kX)), (Values{3, 2, 3}));
}

TEST_P(DeviceMemory, PoisonsAndAlignsAWorkspace) {
  RunOnDevice(*device, host, [&](DeviceBuffers& buffers) {
    const std::span<std::byte> workspace = buffers.Allocate("workspace", 7, 4096);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(workspace.data()) % 4096, 0);
    std::vector<std::byte> bytes(workspace.size());
    device->Download(bytes, workspace.data());
    EXPECT_EQ(bytes, std::vector(7, std::byte{0x4b}));
  });
}

TEST_P(DeviceMemory, SeesTheFurthestByteOfEachCanary) {
  const auto write_at = [&](int64_t position) {
    return [this, position] {
      RunOnDevice(*device, host, [&](DeviceBuffers& buffers) {
        device->Upload(buffers.Allocate("w", 7, 1).data() + position, std::array{std::byte{0}});
      });
    };
  };
  EXPECT_NO_THROW(write_at(6)());
  EXPECT_THAT(write_at(7), ThrowsMessage<Fault>(HasSubstr("1 byte past the end of w")));
  EXPECT_THAT(write_at(6 + kCanaryBytes), ThrowsMessage<Fault>(HasSubstr("16384 bytes past")));
  EXPECT_THAT(write_at(-kCanaryBytes), ThrowsMessage<Fault>(HasSubstr("16384 bytes before")));
}

TEST_P(DeviceMemory, DeclinesWhatDoesNotFit) {
  EXPECT_THROW(device->Allocate(int64_t{1} << 42), Unsupported);
}

std::string VendorOf(const testing::TestParamInfo<DeviceMemory::ParamType>& info) {
  return std::get<Vendor>(info.param) == Vendor::kNvidia ? "Nvidia" : "Amd";
}

const auto kVendors = testing::Values(Vendor::kNvidia, Vendor::kAmd);
INSTANTIATE_TEST_SUITE_P(StandIn, DeviceMemory,
                         testing::Combine(kVendors, testing::Values(kStandInDriver)), VendorOf);
INSTANTIATE_TEST_SUITE_P(Device, DeviceMemory,
                         testing::Combine(kVendors, testing::Values(BackendSpec{})), VendorOf);

TEST(StandInDriver, DescribesItselfAndLaunchesAKernel) {
  for (const Vendor vendor : {Vendor::kNvidia, Vendor::kAmd}) {
    const Device device(vendor, kStandInDriver);
    const bool nvidia = vendor == Vendor::kNvidia;
    EXPECT_EQ(device.Info().architecture, nvidia ? "sm_90" : "gfx90a");
    EXPECT_EQ(device.Info().warp_size, nvidia ? 32 : 64);
    EXPECT_EQ(device.Info().peak_bytes_per_second, 16e6);
    EXPECT_THAT(device.Description(), HasSubstr("not a GPU"));

    const Module module = device.LoadModule("iota");
    EXPECT_THAT([&] { device.FindKernel(module, "other"); },
                ThrowsMessage<std::runtime_error>(HasSubstr("NOT_FOUND while looking up other")));
    std::array<uint32_t, 6> numbers{};
    const Memory memory = device.Allocate(sizeof numbers);
    void* address = memory.get();
    std::array<void*, 1> arguments = {static_cast<void*>(&address)};
    device.Launch(device.FindKernel(module, "iota"), {.grid = {1, 3, 1}, .block = {2, 1, 1}},
                  arguments);
    device.Download(std::as_writable_bytes(std::span(numbers)), memory.get());
    EXPECT_THAT(numbers, testing::ElementsAre(0, 1, 2, 3, 4, 5));
  }
}

TEST(MissingParts, AreNamed) {
  const auto make = [](BackendFactory factory, const std::string& text) {
    return [=] { factory(ParseBackendSpec(text)); };
  };
  const std::string driver = std::string("x:driver=") + kStandInLibrary;
  EXPECT_THAT(make(MakeMiopenBackend, "x:driver=absent.so"),
              ThrowsMessage<Unavailable>(HasSubstr("the HIP runtime was not found (absent.so")));
  EXPECT_THAT(make(MakeMiopenBackend, driver + ",lib=absent.so"),
              ThrowsMessage<Unavailable>(HasSubstr("MIOpen was not found (absent.so")));
  EXPECT_THAT(make(MakeMiopenBackend, driver + ",lib=libm.so.6"),
              ThrowsMessage<Unavailable>(HasSubstr("has no symbol miopen")));
  EXPECT_THAT(make(MakeMiopenBackend, driver + ",device=1"),
              ThrowsMessage<Unavailable>(HasSubstr("no GPU with device=1: the driver finds 1")));
  EXPECT_THROW(make(MakeMiopenBackend, "x:find=2")(), InputError);
  EXPECT_THROW(make(MakeCudnnBackend, "x:driver=absent.so")(), Unavailable);
}

}  // namespace
}  // namespace convcheck::gpu
