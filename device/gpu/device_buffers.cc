#include "device/gpu/device_buffers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/checked.h"

namespace convcheck::gpu {
namespace {

struct Damage {
  int64_t first = 0;
  int64_t last = 0;
};

// The first and last byte from `begin` to `end` in `memory` that are no longer poison.
std::optional<Damage> FindDamage(const Device& device, const std::byte* memory, int64_t begin,
                                 int64_t end) {
  std::vector<std::byte> found(end - begin);
  device.Download(found, memory + begin);
  std::optional<Damage> damage;
  for (int64_t at = begin; at < end; ++at) {
    const auto poison = static_cast<std::byte>(at % 2 == 0 ? kDevicePoison : kDevicePoison >> 8);
    if (found[at - begin] != poison) damage = {.first = damage ? damage->first : at, .last = at};
  }
  return damage;
}

}  // namespace

std::byte* DeviceBuffers::NewBlock(std::string_view name, int64_t bytes, int64_t alignment,
                                   int64_t offset) {
  const int64_t slack = alignment > kDeviceAlignment ? alignment : 0;
  const int64_t total = CheckedAdd(CheckedAdd(bytes, offset), slack + 2 * kCanaryBytes);
  const int64_t words = CeilDiv(total, 2);
  const Memory memory = device_.Allocate(2 * words);
  device_.Fill16(memory.get(), kDevicePoison, words);
  const auto base = reinterpret_cast<intptr_t>(memory.get());
  const int64_t aligned = RoundUp(base + kCanaryBytes, std::max(alignment, kDeviceAlignment));
  const int64_t start = aligned - base + offset;
  blocks_.push_back({.name = std::string(name), .memory = memory, .start = start, .bytes = bytes});
  return memory.get() + start;
}

const TensorView& DeviceBuffers::Tensor(Role role) {
  if (const auto found = tensors_.find(role); found != tensors_.end()) return found->second;
  const TensorView& host = host_.Tensor(role);
  const int64_t bytes = SpanInBytes(host.spec);
  std::byte* data = NewBlock(Name(role), bytes, kDeviceAlignment,
                             CheckedMul(host.spec.offset, SizeOf(host.spec.dtype)));
  device_.Upload(data, {host.data, static_cast<size_t>(bytes)});
  return tensors_[role] = {.spec = host.spec, .data = data};
}

std::span<std::byte> DeviceBuffers::Allocate(std::string_view name, int64_t bytes,
                                             int64_t alignment) {
  return {NewBlock(name, bytes, alignment, /*offset=*/0), static_cast<size_t>(bytes)};
}

void DeviceBuffers::Compute(const std::function<void()>& work) {
  if (auto* timed = dynamic_cast<TimedBuffers*>(&host_)) {
    timed->Time(device_, work);
  } else {
    work();
  }
}

void DeviceBuffers::CheckCanaries(const Block& block) const {
  const auto fault = [&](int64_t distance, std::string_view side) {
    // Canaries bound what is known: the same kernel may have written to anything else.
    return Fault(Verdict::kOutOfBounds,
                 fmt::format("{} was written up to {} bytes {}, in device memory", block.name,
                             distance, side),
                 /*needs_new_worker=*/true);
  };
  const int64_t end = block.start + block.bytes;
  if (const auto after = FindDamage(device_, block.memory.get(), end, end + kCanaryBytes)) {
    throw fault(after->last + 1 - end, "past its end");
  }
  if (const auto before = FindDamage(device_, block.memory.get(), 0, block.start)) {
    throw fault(block.start - before->first, "before its start");
  }
}

void DeviceBuffers::Finish() {
  device_.Synchronize();
  for (const Block& block : blocks_) CheckCanaries(block);
  for (const auto& [role, tensor] : tensors_) {
    std::vector<std::byte> bytes(SpanInBytes(tensor.spec));
    device_.Download(bytes, tensor.data);
    // An input that is intact must not be written to: its pages may be read-only.
    std::byte* host = host_.Tensor(role).data;
    if (std::memcmp(host, bytes.data(), bytes.size()) != 0) std::ranges::copy(bytes, host);
  }
}

void RunOnDevice(const Device& device, Buffers& host,
                 const std::function<void(DeviceBuffers&)>& body) {
  DeviceBuffers buffers(device, host);
  try {
    body(buffers);
  } catch (...) {
    // A library reports a fault in one of its kernels as a failure of its next call.
    device.Synchronize();
    throw;
  }
  buffers.Finish();
}

}  // namespace convcheck::gpu
