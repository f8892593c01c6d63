#include "harness/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include "core/checked.h"

namespace convcheck {
namespace {

constexpr int64_t kPageBytes = 4096;
// Costs only address space, and keeps a long stride from landing in the next buffer.
constexpr int64_t kGuardBytes = int64_t{64} << 20;
// A write farther out than this meets the guard page in the run on the other side.
constexpr int64_t kCanaryBytes = 512;
constexpr int64_t kLargestReusedSlot = int64_t{32} << 20;

std::shared_ptr<std::byte> MapGuarded(int64_t capacity) {
  const int64_t total = capacity + 2 * kGuardBytes;
  void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  std::shared_ptr<std::byte> mapping(static_cast<std::byte*>(start),
                                     [total](std::byte* bytes) { munmap(bytes, total); });
  if (mprotect(mapping.get() + kGuardBytes, capacity, PROT_READ | PROT_WRITE) != 0) {
    throw std::bad_alloc();
  }
  madvise(mapping.get() + kGuardBytes, capacity,
          MADV_HUGEPAGE);  // fewer faults, where it is heeded
  return mapping;
}

}  // namespace

const std::byte* FindOtherThan(std::byte filler, std::span<const std::byte> bytes) {
  // Bytes that equal their successors are all alike, and memcmp is vectorised.
  const bool uniform =
      bytes.empty() ||
      (bytes[0] == filler && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
  if (uniform) return bytes.data() + bytes.size();
  return &*std::ranges::find_if(bytes, [&](std::byte byte) { return byte != filler; });
}

void Arena::Reset(FlushSide side, std::byte filler) {
  side_ = side;
  filler_ = filler;
  std::erase_if(slots_, [](const Slot& slot) { return slot.capacity > kLargestReusedSlot; });
  for (Slot& slot : slots_) slot.in_use = false;
}

Arena::Slot& Arena::FreeSlot(int64_t bytes) {
  int64_t capacity = RoundUp(bytes, kPageBytes);
  if (capacity <= kLargestReusedSlot) {
    capacity = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(capacity)));
  }
  for (Slot& slot : slots_) {
    if (!slot.in_use && slot.capacity == capacity) return slot;
  }
  return slots_.emplace_back(Slot{.mapping = MapGuarded(capacity), .capacity = capacity});
}

std::span<std::byte> Arena::Allocate(std::string_view name, int64_t bytes, int64_t alignment,
                                     int64_t misalignment) {
  Slot& slot = FreeSlot(bytes + 2 * alignment + kCanaryBytes);
  std::byte* usable = slot.mapping.get() + kGuardBytes;
  const auto address = static_cast<int64_t>(reinterpret_cast<uintptr_t>(usable)) - misalignment;
  const int64_t start =
      side_ == FlushSide::kStart
          ? RoundUp(address, alignment) - address
          : FloorDiv(address + slot.capacity - bytes, alignment) * alignment - address;
  slot.in_use = true;
  slot.name = name;
  slot.buffer = {usable + start, usable + start + bytes};
  slot.watched = {usable + std::max<int64_t>(start - kCanaryBytes, 0),
                  usable + std::min(start + bytes + kCanaryBytes, slot.capacity)};
  std::ranges::fill(slot.watched, filler_);
  return slot.buffer;
}

Overrun Arena::OverrunAt(const Slot& slot, const std::byte* address) {
  const int64_t offset = address - slot.buffer.data();
  const int64_t size = std::ssize(slot.buffer);
  return {.buffer = slot.name.c_str(),
          .buffer_bytes = size,
          .distance = offset < 0 ? offset : offset - size + 1};
}

std::optional<Overrun> Arena::DamagedCanary() const {
  for (const Slot& slot : slots_) {
    if (!slot.in_use) continue;
    const std::byte* start = slot.buffer.data();
    const std::byte* before = FindOtherThan(filler_, {slot.watched.data(), start});
    if (before != start) return OverrunAt(slot, before);
    const std::byte* end = slot.watched.data() + slot.watched.size();
    if (FindOtherThan(filler_, {start + slot.buffer.size(), end}) == end) continue;
    while (*(end - 1) == filler_) --end;
    return OverrunAt(slot, end - 1);
  }
  return std::nullopt;
}

std::optional<Overrun> Arena::GuardAt(const void* address) const {
  for (const Slot& slot : slots_) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(slot.mapping.get());
    if (slot.in_use && offset < static_cast<uintptr_t>(slot.capacity + 2 * kGuardBytes)) {
      return OverrunAt(slot, static_cast<const std::byte*>(address));
    }
  }
  return std::nullopt;
}

}  // namespace convcheck
