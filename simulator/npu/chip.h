// A chip: its cores, the sizes of its buffers and the paths between them. docs/npu.md defines the
// file format.
//
//   Chip chip = LoadChip("910b2");
//   chip.capacity[Buffer::kL1] = 256 * 1024;  // a made-up member of the family
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtype.h"
#include "core/names.h"

namespace convcheck::npu {

enum class Buffer : uint8_t { kGm, kL1, kL0A, kL0B, kL0C, kUb, kBiasTable };
constexpr auto Spellings(Buffer) { return Spelled("GM", "L1", "L0A", "L0B", "L0C", "UB", "BT"); }

// Each core has its own.
constexpr std::array kLocalBuffers = {Buffer::kL1,  Buffer::kL0A, Buffer::kL0B,
                                      Buffer::kL0C, Buffer::kUb,  Buffer::kBiasTable};

// An array indexed by an enum.
template <NamedEnum Enum, typename T>
struct Per {
  std::array<T, Spellings(Enum{}).size()> values{};

  T& operator[](Enum key) { return values[static_cast<size_t>(key)]; }
  const T& operator[](Enum key) const { return values[static_cast<size_t>(key)]; }
  bool operator==(const Per&) const = default;
};

using BufferBytes = Per<Buffer, int64_t>;
using PathBytes = Per<Buffer, BufferBytes>;  // [from][to]

// One pixel of one channel block, and the unit of every move.
constexpr int64_t kBlockBytes = 32;
// A fractal has 16 rows. Each is a block in an operand, and 16 sums of 4 bytes in a result.
constexpr int64_t kFractalRows = 16;
constexpr int64_t kFractalBytes = kFractalRows * kBlockBytes;
constexpr int64_t kSumBytes = 4;

// C0: the elements in a block.
inline int64_t LanesOf(DType dtype) { return kBlockBytes / SizeOf(dtype); }
inline DType SumTypeOf(DType dtype) { return IsInteger(dtype) ? DType::kS32 : DType::kF32; }

// In bytes.
constexpr int64_t AlignmentOf(Buffer buffer) {
  if (buffer == Buffer::kL0A || buffer == Buffer::kL0B) return kFractalBytes;
  return buffer == Buffer::kL0C ? kFractalRows * kFractalRows * kSumBytes : kBlockBytes;
}

// HF32 rounds an f32 operand to the nearest value with fewer fraction bits.
struct Hf32 {
  enum class Ties : uint8_t { kAway, kEven, kTowardZero };

  int64_t fraction_bits = 11;
  Ties ties = Ties::kAway;

  bool operator==(const Hf32&) const = default;
};
constexpr auto Spellings(Hf32::Ties) { return Spelled("away", "even", "zero"); }

constexpr int64_t kMaxCores = 1024;
constexpr int64_t kMaxBufferBytes = int64_t{1} << 30;

struct Chip {
  std::string name;
  std::string family;  // the architecture's number, such as "2201"
  int64_t cube_cores = 1;
  int64_t vector_cores = 1;
  BufferBytes capacity;                  // per core; GM has none
  Per<Buffer, Per<Buffer, bool>> paths;  // [from][to]
  std::vector<DType> cube_dtypes;
  int64_t load3d_max_kernel = 511;
  bool load3d_single_column = true;  // load3d can walk down an output that is one column wide
  bool l0a_column_major = false;     // the order of fractals in L0A
  Hf32 hf32;

  bool operator==(const Chip&) const = default;
};

inline bool HasBiasTable(const Chip& chip) {
  return chip.capacity[Buffer::kBiasTable] > 0 && chip.paths[Buffer::kL1][Buffer::kBiasTable];
}

bool CubeTakes(const Chip& chip, DType dtype);

constexpr std::string_view kDefaultChip = "910b2";

std::vector<std::string> BuiltInChipNames();

// A built-in chip by name, in either case, or a chip file by path. These throw InputError.
Chip LoadChip(std::string_view name_or_path);
Chip ParseChip(std::string_view text, const std::string& source);

}  // namespace convcheck::npu
