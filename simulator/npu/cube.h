// The cube's arithmetic. Each sum takes its products in ascending k, and rounds each product and
// each addition to f32, or wraps in s32, whichever vector instructions of the host do the work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "simulator/npu/chip.h"

namespace convcheck::npu {

enum class HostIsa : uint8_t { kSse2, kAvx2, kAvx512 };
constexpr auto Spellings(HostIsa) { return Spelled("sse2", "avx2", "avx512"); }

// The widest that this processor has. It has the narrower ones too.
HostIsa BestHostIsa();

// Where a fractal lies in L0A or L0B. Inside one, an element is at [outer % 16][k % C0], where
// `outer` runs along M in A and along N in B.
struct FractalGrid {
  int64_t outer = 1;  // fractals
  int64_t depth = 1;  // fractals along k
  bool outer_major = false;

  int64_t IndexOf(int64_t o, int64_t k) const {
    return outer_major ? o * depth + k : k * outer + o;
  }
  int64_t Bytes() const { return outer * depth * kFractalBytes; }
};

// For an operand of `outer` by `k` elements.
FractalGrid GridOf(const Chip& chip, Buffer buffer, DType dtype, int64_t outer, int64_t k);

struct CubeTask {
  const std::byte* a = nullptr;
  const std::byte* b = nullptr;
  std::byte* c = nullptr;
  FractalGrid a_grid;
  FractalGrid b_grid;
  DType dtype = DType::kF16;
  std::optional<Hf32> hf32;
};

class Cube {
 public:
  // Throws std::invalid_argument if the processor lacks `isa`.
  explicit Cube(HostIsa isa = BestHostIsa());

  // C += A * B.
  void MultiplyAdd(const CubeTask& task);

 private:
  HostIsa isa_;
  std::vector<uint32_t> widened_;
};

float RoundToHf32(float value, const Hf32& hf32);

}  // namespace convcheck::npu
