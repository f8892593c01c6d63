#include "simulator/simt/simt.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "simulator/simt/memory.h"
#include "simulator/simt/scheduler.h"

namespace convcheck::simt {
namespace {

Verdict VerdictOf(FaultKind kind) {
  switch (kind) {
    case FaultKind::kGlobalOutOfBounds:
    case FaultKind::kSharedOutOfBounds:
      return Verdict::kOutOfBounds;
    case FaultKind::kWriteToInput:
      return Verdict::kInputModified;
    case FaultKind::kMisaligned:
      return Verdict::kCrash;
    case FaultKind::kUnwrittenShared:  // on a device it holds what an earlier block left
    case FaultKind::kRace:
      return Verdict::kRace;
    case FaultKind::kDivergentBarrier:
    case FaultKind::kDivergentWarp:
      return Verdict::kHang;
    case FaultKind::kInvalidLaunch:
    case FaultKind::kTooMuchShared:
      break;
  }
  return Verdict::kError;
}

void Require(bool holds, const char* demand) {
  if (!holds) throw KernelFault(FaultKind::kInvalidLaunch, demand);
}

bool IsWithin(const Dim3& size, const Dim3& most) {
  return size.x >= 1 && size.y >= 1 && size.z >= 1 && size.x <= most.x && size.y <= most.y &&
         size.z <= most.z;
}

void Validate(const Kernel& kernel, const Launch& launch, const Device& device) {
  Require(device.warp_size == 32 || device.warp_size == 64, "a warp has 32 or 64 lanes");
  Require(device.shared_bytes <= kMaxSharedBytes, "a device has at most 256 KiB of shared memory");
  Require(IsWithin(launch.grid, {0x7fffffff, 65535, 65535}),
          "a grid has from 1x1x1 to 2147483647x65535x65535 blocks");
  Require(IsWithin(launch.block, {1024, 1024, 64}) && Count(launch.block) <= kMaxBlockThreads,
          "a block has from 1 to 1024 threads, and at most 64 along z");
  Require(launch.shared_bytes >= 0, "the size of dynamic shared memory is negative");
  Require(std::ranges::equal(launch.arguments,
                             std::span(kernel.parameter_bytes, kernel.parameter_count), {},
                             &std::span<const std::byte>::size),
          "the arguments differ from the kernel's parameters in number or size");
}

// Names the first byte that differs.
std::string Difference(const Launch& launch, const Contents& first, const Contents& second) {
  for (size_t i = 0; i < first.size(); ++i) {
    const auto differs = std::ranges::mismatch(first[i], second[i]).in1;
    if (differs == first[i].end()) continue;
    return fmt::format("byte {} of {}", differs - first[i].begin(), launch.buffers[i].name);
  }
  return "";
}

// If no two unordered threads touch one address, every order gives the same result. Only otherwise
// does the launch run again, to tell a race from a harmless overlap such as a flag that many set.
void RunInAllOrders(const Kernel& kernel, const Launch& launch, const Device& device) {
  const Contents before = Save(launch.buffers);
  Memory memory(kernel, launch, device);
  RunGrid(kernel, launch, device, Order::kAscending, memory);
  if (memory.Overlap().empty()) return;

  const Contents first = Save(launch.buffers);
  for (const Order order : {Order::kDescending, Order::kInterleaved}) {
    Restore(before, launch.buffers);
    Memory again(kernel, launch, device, order == Order::kInterleaved ? &before : nullptr);
    RunGrid(kernel, launch, device, order, again);
    const std::string difference = Difference(launch, first, Save(launch.buffers));
    if (difference.empty()) continue;
    throw KernelFault(FaultKind::kRace, fmt::format("{} changes with the order of threads; {}",
                                                    difference, memory.Overlap()));
  }
}

}  // namespace

KernelFault::KernelFault(FaultKind fault_kind, const std::string& message)
    : Fault(VerdictOf(fault_kind), message), kind(fault_kind) {}

void Run(const Kernel& kernel, const Launch& launch, const Device& device) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  try {
    Validate(kernel, launch, device);
    RunInAllOrders(kernel, launch, device);
  } catch (const KernelFault& fault) {
    throw KernelFault(fault.kind, fmt::format("{}: {}", kernel.name, fault.what()));
  }
}

}  // namespace convcheck::simt
