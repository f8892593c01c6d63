// The machine's memories. Each knows which of its 32-byte blocks are allocated and written, and
// throws MachineFault for an access that a chip would get wrong. In a dry run they hold no data,
// make the same checks and hand out null pointers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "simulator/npu/instruction.h"

namespace convcheck::npu {

enum class FaultKind : uint8_t {
  kCapacity,
  kOutOfBounds,  // of an allocation or a tensor
  kAlignment,
  kIllegalPath,
  kRange,
  kUnwrittenRead,
  kOverlap,
  kRace,
  kInputWritten,
  kUnwrittenOutput,
};
constexpr auto Spellings(FaultKind) {
  return Spelled("capacity", "out_of_bounds", "alignment", "illegal_path", "range",
                 "unwritten_read", "overlap", "race", "input_written", "unwritten_output");
}

// The message names the instruction, the buffer and the bytes.
struct MachineFault : std::runtime_error {
  MachineFault(FaultKind fault_kind, const std::string& message)
      : std::runtime_error(message), kind(fault_kind) {}

  FaultKind kind;
};

// Equally spaced runs of bytes.
struct Bursts {
  int64_t offset = 0;
  int64_t bytes = 0;
  int64_t count = 1;
  int64_t stride = 0;

  int64_t End() const { return offset + (count - 1) * stride + bytes; }
};

// L1, L0A, L0B, L0C, UB or the bias table of the core that is running.
class LocalMemory {
 public:
  LocalMemory() = default;
  LocalMemory(Buffer buffer, int64_t capacity, bool holds_data)
      : buffer_(buffer), capacity_(capacity), holds_data_(holds_data) {}

  // Forgets everything, for the next core.
  void Reset();

  void Reserve(const Allocate& allocate);
  void Free(int64_t offset);

  // These return the address of the first burst.
  const std::byte* Read(const Bursts& bursts) const;
  std::byte* Write(const Bursts& bursts);

  // Since the last reset: the end of the highest allocation, and the distinct bytes written.
  int64_t ReservedBytes() const { return std::ssize(blocks_) * kBlockBytes; }
  int64_t TouchedBytes() const;

 private:
  enum class Block : uint8_t { kUntouched, kStale, kWritten };

  void RequireAllocated(const Bursts& bursts) const;

  Buffer buffer_ = Buffer::kL1;
  int64_t capacity_ = 0;
  bool holds_data_ = false;
  std::vector<Allocate> live_;
  std::vector<Block> blocks_;
  std::vector<std::byte> data_;  // grows with the allocations, up to the capacity
};

class GlobalMemory {
 public:
  GlobalMemory(const std::vector<GmTensor>& tensors, bool holds_data);

  const std::byte* Read(const Bursts& bursts, int64_t core);
  std::byte* Write(const Bursts& bursts, int64_t core, bool atomic);

  // Makes what has been written visible to all cores.
  void Barrier();

  // Throws unless every output is written in full.
  void RequireOutputsWritten() const;

  // The host's access to a tensor, without checks.
  std::byte* Data(Role role);

 private:
  struct Region {
    GmTensor tensor;
    std::vector<uint16_t> writers;  // of each block; empty for an input
    std::vector<std::byte> data;
  };

  Region& RegionOf(const Bursts& bursts);

  std::vector<Region> regions_;
};

}  // namespace convcheck::npu
