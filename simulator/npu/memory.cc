#include "simulator/npu/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace convcheck::npu {
namespace {

// Who last wrote a block of GM. A writer in the current phase is WriterCode(core, atomic).
constexpr uint16_t kNobody = 0;
constexpr uint16_t kBeforeBarrier = 1;
constexpr uint16_t kManyAtomically = 3;

uint16_t WriterCode(int64_t core, bool atomic) {
  return static_cast<uint16_t>(4 + 2 * core + (atomic ? 1 : 0));
}
int64_t CoreOf(uint16_t writer) { return writer / 2 - 2; }
bool IsAtomic(uint16_t writer) { return writer % 2 == 1; }

std::string WriterName(uint16_t writer) {
  return writer == kManyAtomically ? "several cores" : fmt::format("core {}", CoreOf(writer));
}

std::string Place(Buffer buffer, int64_t begin, int64_t end) {
  return fmt::format("{} bytes {} to {}", Name(buffer), begin, end);
}

std::string_view NameOf(const GmTensor& tensor) {
  return tensor.role ? Name(*tensor.role) : "the workspace";
}

std::string Place(const GmTensor& tensor, int64_t block) {
  const int64_t begin = tensor.offset + block * kBlockBytes;
  return fmt::format("{} (in {})", Place(Buffer::kGm, begin, begin + kBlockBytes), NameOf(tensor));
}

void RequireAligned(Buffer buffer, const Bursts& bursts) {
  const int64_t alignment = AlignmentOf(buffer);
  const int64_t stride = bursts.count > 1 ? bursts.stride : 0;
  if (((bursts.offset | bursts.bytes | stride) & (alignment - 1)) == 0) return;
  throw MachineFault(FaultKind::kAlignment,
                     fmt::format("{}: offset, length and stride must be multiples of {}",
                                 Place(buffer, bursts.offset, bursts.End()), alignment));
}

bool IsWithin(const Bursts& bursts, int64_t offset, int64_t bytes) {
  return bursts.bytes > 0 && bursts.count > 0 && (bursts.count == 1 || bursts.stride >= 0) &&
         bursts.offset >= offset && bursts.End() <= offset + bytes;
}

// Calls visit(first block, blocks), counting from `origin`. Bursts that touch are one run.
template <typename Visitor>
void ForEachRun(const Bursts& bursts, int64_t origin, Visitor visit) {
  const int64_t first = (bursts.offset - origin) / kBlockBytes;
  if (bursts.stride <= bursts.bytes)
    return visit(first, (bursts.End() - bursts.offset) / kBlockBytes);
  for (int64_t i = 0; i < bursts.count; ++i) {
    visit(first + i * (bursts.stride / kBlockBytes), bursts.bytes / kBlockBytes);
  }
}

}  // namespace

void LocalMemory::Reset() {
  live_.clear();
  blocks_.clear();
}

void LocalMemory::Reserve(const Allocate& allocate) {
  const Bursts range{allocate.at.offset, allocate.bytes};
  if (!IsWithin(range, 0, capacity_)) {
    throw MachineFault(FaultKind::kCapacity,
                       fmt::format("{} do not fit its capacity of {}",
                                   Place(buffer_, range.offset, range.End()), capacity_));
  }
  RequireAligned(buffer_, range);
  for (const Allocate& other : live_) {
    const int64_t begin = std::max(range.offset, other.at.offset);
    const int64_t end = std::min(range.End(), other.at.offset + other.bytes);
    if (begin >= end) continue;
    throw MachineFault(FaultKind::kOverlap, fmt::format("{} are still allocated as {}",
                                                        Place(buffer_, begin, end), other.name));
  }
  live_.push_back(allocate);
  if (range.End() > ReservedBytes()) blocks_.resize(range.End() / kBlockBytes);
  if (holds_data_ && range.End() > std::ssize(data_)) data_.resize(range.End());
}

void LocalMemory::Free(int64_t offset) {
  const auto found =
      std::ranges::find_if(live_, [&](const Allocate& live) { return live.at.offset == offset; });
  if (found == live_.end()) {
    throw MachineFault(FaultKind::kOutOfBounds,
                       fmt::format("no allocation starts at {} byte {}", Name(buffer_), offset));
  }
  for (Block& block :
       std::span(blocks_).subspan(offset / kBlockBytes, found->bytes / kBlockBytes)) {
    block = std::min(block, Block::kStale);
  }
  live_.erase(found);
}

void LocalMemory::RequireAllocated(const Bursts& bursts) const {
  RequireAligned(buffer_, bursts);
  for (const Allocate& live : live_) {
    if (IsWithin(bursts, live.at.offset, live.bytes)) return;
  }
  const std::string place = Place(buffer_, bursts.offset, bursts.End());
  if (bursts.End() > capacity_) {
    throw MachineFault(FaultKind::kCapacity,
                       fmt::format("{} do not fit its capacity of {}", place, capacity_));
  }
  for (const Allocate& live : live_) {
    if (!IsWithin({bursts.offset, 1}, live.at.offset, live.bytes)) continue;
    throw MachineFault(FaultKind::kOutOfBounds,
                       fmt::format("{} overrun {}, which ends at {}", place, live.name,
                                   live.at.offset + live.bytes));
  }
  throw MachineFault(FaultKind::kOutOfBounds, place + " are not allocated");
}

const std::byte* LocalMemory::Read(const Bursts& bursts) const {
  RequireAllocated(bursts);
  ForEachRun(bursts, 0, [&](int64_t first, int64_t count) {
    const Block* run = &blocks_[first];
    // A run equals itself shifted by one only if it is all alike; memcmp is the fastest scan.
    if (run[0] == Block::kWritten && std::memcmp(run, run + 1, count - 1) == 0) return;
    const Block* hole =
        std::find_if(run, run + count, [](Block b) { return b != Block::kWritten; });
    const Block* end = std::find(hole, run + count, Block::kWritten);
    throw MachineFault(FaultKind::kUnwrittenRead,
                       Place(buffer_, (hole - blocks_.data()) * kBlockBytes,
                             (end - blocks_.data()) * kBlockBytes) +
                           " were never written");
  });
  return holds_data_ ? &data_[bursts.offset] : nullptr;
}

std::byte* LocalMemory::Write(const Bursts& bursts) {
  RequireAllocated(bursts);
  ForEachRun(bursts, 0, [&](int64_t first, int64_t count) {
    std::memset(&blocks_[first], static_cast<int>(Block::kWritten), count);
  });
  return holds_data_ ? &data_[bursts.offset] : nullptr;
}

int64_t LocalMemory::TouchedBytes() const {
  return ReservedBytes() - std::ranges::count(blocks_, Block::kUntouched) * kBlockBytes;
}

GlobalMemory::GlobalMemory(const std::vector<GmTensor>& tensors, bool holds_data) {
  for (const GmTensor& tensor : tensors) {
    Region& region = regions_.emplace_back(Region{.tensor = tensor});
    if (holds_data) region.data.resize(tensor.bytes);
    if (tensor.start == GmTensor::Start::kInput) continue;
    region.writers.assign(tensor.bytes / kBlockBytes,
                          tensor.start == GmTensor::Start::kZeros ? kBeforeBarrier : kNobody);
  }
}

GlobalMemory::Region& GlobalMemory::RegionOf(const Bursts& bursts) {
  RequireAligned(Buffer::kGm, bursts);
  for (Region& region : regions_) {
    if (IsWithin(bursts, region.tensor.offset, region.tensor.bytes)) return region;
  }
  throw MachineFault(FaultKind::kOutOfBounds, Place(Buffer::kGm, bursts.offset, bursts.End()) +
                                                  " do not lie within one tensor");
}

const std::byte* GlobalMemory::Read(const Bursts& bursts, int64_t core) {
  const Region& region = RegionOf(bursts);
  const auto check = [&](int64_t first, int64_t count) {
    for (int64_t block = first; block < first + count; ++block) {
      const uint16_t writer = region.writers[block];
      if (writer == kBeforeBarrier || CoreOf(writer) == core) continue;
      const std::string place = Place(region.tensor, block);
      if (writer == kNobody)
        throw MachineFault(FaultKind::kUnwrittenRead, place + " were never written");
      throw MachineFault(
          FaultKind::kRace,
          fmt::format("{} were written by {}, with no barrier since", place, WriterName(writer)));
    }
  };
  if (!region.writers.empty()) ForEachRun(bursts, region.tensor.offset, check);
  return region.data.empty() ? nullptr : &region.data[bursts.offset - region.tensor.offset];
}

std::byte* GlobalMemory::Write(const Bursts& bursts, int64_t core, bool atomic) {
  Region& region = RegionOf(bursts);
  if (region.writers.empty()) {
    throw MachineFault(
        FaultKind::kInputWritten,
        fmt::format("{} belong to the input {}", Place(Buffer::kGm, bursts.offset, bursts.End()),
                    NameOf(region.tensor)));
  }
  ForEachRun(bursts, region.tensor.offset, [&](int64_t first, int64_t count) {
    for (int64_t block = first; block < first + count; ++block) {
      uint16_t& writer = region.writers[block];
      if (writer == kNobody && atomic) {
        throw MachineFault(FaultKind::kUnwrittenRead,
                           Place(region.tensor, block) + " are added to, but were never written");
      }
      if (writer == kNobody || writer == kBeforeBarrier) {
        writer = WriterCode(core, atomic);
      } else if (CoreOf(writer) == core) {
        writer = WriterCode(core, atomic && IsAtomic(writer));
      } else if (atomic && IsAtomic(writer)) {
        writer = kManyAtomically;
      } else {
        throw MachineFault(FaultKind::kRace,
                           fmt::format("{} are also written by {}, and not both atomically",
                                       Place(region.tensor, block), WriterName(writer)));
      }
    }
  });
  return region.data.empty() ? nullptr : &region.data[bursts.offset - region.tensor.offset];
}

void GlobalMemory::Barrier() {
  for (Region& region : regions_) {
    for (uint16_t& writer : region.writers) writer = std::min(writer, kBeforeBarrier);
  }
}

void GlobalMemory::RequireOutputsWritten() const {
  for (const Region& region : regions_) {
    const auto hole = std::ranges::find(region.writers, kNobody);
    if (!region.tensor.role || hole == region.writers.end()) continue;
    throw MachineFault(FaultKind::kUnwrittenOutput,
                       Place(region.tensor, hole - region.writers.begin()) +
                           " were never written by the end of the program");
  }
}

std::byte* GlobalMemory::Data(Role role) {
  for (Region& region : regions_) {
    if (region.tensor.role == role) return region.data.data();
  }
  throw std::logic_error(fmt::format("GM does not hold {}", Name(role)));
}

}  // namespace convcheck::npu
