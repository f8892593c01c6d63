// Memory between guard pages and canaries. A buffer can touch only one guard page, so runs
// alternate between the two sides; the canary watches the other. Mappings are reused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace convcheck {

enum class FlushSide : uint8_t { kEnd, kStart };

// An access outside a buffer.
struct Overrun {
  const char* buffer = "";  // its name
  int64_t buffer_bytes = 0;
  int64_t distance = 0;  // in bytes: 1 is the first after the end, -1 the last before the start
};

class Arena {
 public:
  // Frees all buffers. New ones, and their canaries, are filled with `filler`.
  void Reset(FlushSide side, std::byte filler);

  // The buffer starts `misalignment` bytes after a multiple of `alignment`, and otherwise as near
  // to the guard page as it can. Throws std::bad_alloc.
  std::span<std::byte> Allocate(std::string_view name, int64_t bytes, int64_t alignment,
                                int64_t misalignment = 0);

  // The farthest changed byte of the first damaged canary.
  std::optional<Overrun> DamagedCanary() const;

  // The buffer whose guard holds this address. Safe in a signal handler.
  std::optional<Overrun> GuardAt(const void* address) const;

 private:
  struct Slot {
    std::shared_ptr<std::byte> mapping;  // guard, `capacity` usable bytes, guard
    int64_t capacity = 0;
    bool in_use = false;
    std::string name;
    std::span<std::byte> buffer;
    std::span<std::byte> watched;  // the buffer with its canaries
  };

  Slot& FreeSlot(int64_t bytes);
  static Overrun OverrunAt(const Slot& slot, const std::byte* address);

  std::deque<Slot> slots_;
  FlushSide side_ = FlushSide::kEnd;
  std::byte filler_{};
};

// The first byte that is not `filler`, or the end.
const std::byte* FindOtherThan(std::byte filler, std::span<const std::byte> bytes);

}  // namespace convcheck
