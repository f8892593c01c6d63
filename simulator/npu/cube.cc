#include "simulator/npu/cube.h"

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "core/checked.h"

// The helpers are always inlined, so that each is compiled for the instruction set of its caller.
// Elements are widened to 4 bytes and held as the bits of an f32 or an s32.

namespace convcheck::npu {
namespace {

constexpr uint32_t kExponentBits = 0x7f800000;

// Selecting by mask, not by branch, lets the compiler vectorise the loops.
[[gnu::always_inline]] inline uint32_t Select(bool condition, uint32_t yes, uint32_t no) {
  const uint32_t mask = 0U - static_cast<uint32_t>(condition);
  return (yes & mask) | (no & ~mask);
}

struct FromF16 {
  [[gnu::always_inline]] uint32_t operator()(uint16_t half) const {
    const int32_t rest = half & 0x7fff;
    const auto shifted = static_cast<uint32_t>(rest) << 13;
    const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(rest) * 0x1p-24F);
    const uint32_t finite = Select(rest < 0x400, subnormal, shifted + (112U << 23));
    return Select(rest >= 0x7c00, shifted | kExponentBits, finite) | (half & 0x8000U) << 16;
  }
};

struct FromBf16 {
  [[gnu::always_inline]] uint32_t operator()(uint16_t half) const { return uint32_t{half} << 16; }
};

struct FromS8 {
  [[gnu::always_inline]] uint32_t operator()(uint8_t byte) const { return (byte ^ 0x80U) - 0x80U; }
};

struct ToHf32 {
  explicit ToHf32(const Hf32& hf32)
      : dropped(23 - static_cast<uint32_t>(hf32.fraction_bits)),
        half((1U << (dropped - 1)) - (hf32.ties == Hf32::Ties::kAway ? 0 : 1)),
        odd_mask(hf32.ties == Hf32::Ties::kEven ? 1 : 0) {}

  [[gnu::always_inline]] uint32_t operator()(uint32_t bits) const {
    const uint32_t rounded = (bits + half + ((bits >> dropped) & odd_mask)) >> dropped << dropped;
    return Select((bits & kExponentBits) == kExponentBits, bits, rounded);
  }

  uint32_t dropped;
  uint32_t half;
  uint32_t odd_mask;
};

template <typename Stored, typename Convert>
[[gnu::always_inline]] inline void WidenAs(const std::byte* __restrict from, int64_t bytes,
                                           uint32_t* __restrict to, Convert convert) {
  for (size_t i = 0; i < static_cast<size_t>(bytes) / sizeof(Stored); ++i) {
    Stored stored;
    std::memcpy(&stored, from + i * sizeof stored, sizeof stored);
    to[i] = convert(stored);
  }
}

[[gnu::always_inline]] inline void Widen(const CubeTask& task, const std::byte* from, int64_t bytes,
                                         uint32_t* to) {
  if (task.dtype == DType::kF16) return WidenAs<uint16_t>(from, bytes, to, FromF16());
  if (task.dtype == DType::kBF16) return WidenAs<uint16_t>(from, bytes, to, FromBf16());
  if (task.dtype == DType::kS8) return WidenAs<uint8_t>(from, bytes, to, FromS8());
  if (task.hf32) return WidenAs<uint32_t>(from, bytes, to, ToHf32(*task.hf32));
  std::memcpy(to, from, bytes);
}

// Lays B out as [n / 16][k][16], so that a step along k is one vector of columns.
[[gnu::always_inline]] inline void WidenB(const CubeTask& task, int64_t lanes, uint32_t* to) {
  std::array<uint32_t, kFractalBytes> fractal;
  for (int64_t n = 0; n < task.b_grid.outer; ++n) {
    for (int64_t k = 0; k < task.b_grid.depth; ++k) {
      Widen(task, task.b + task.b_grid.IndexOf(n, k) * kFractalBytes, kFractalBytes,
            fractal.data());
      for (int64_t lane = 0; lane < lanes; ++lane) {
        for (int64_t row = 0; row < kFractalRows; ++row) *to++ = fractal[row * lanes + lane];
      }
    }
  }
}

// Adds into kWidth / 2 rows of 16 sums, which stay in eight registers of kWidth lanes. The rows of
// `a` are [k / lanes][row][lanes].
template <typename Sum, int64_t kWidth>
[[gnu::always_inline]] inline void MultiplyRows(const uint32_t* a, const uint32_t* b, int64_t depth,
                                                int64_t lanes, std::byte* c) {
  using Sums [[gnu::vector_size(kWidth * kSumBytes)]] = Sum;
  constexpr int64_t kPerRow = kFractalRows / kWidth;
  constexpr int64_t kRegisters = 8;
  Sums sums[kRegisters];
#pragma GCC unroll 8
  for (int64_t i = 0; i < kRegisters; ++i)
    std::memcpy(&sums[i], c + i * sizeof(Sums), sizeof(Sums));
  for (int64_t k = 0; k < depth; ++k, a += kFractalRows * lanes) {
    for (int64_t lane = 0; lane < lanes; ++lane, b += kFractalRows) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < kRegisters; ++i) {
        Sums columns;
        std::memcpy(&columns, b + i % kPerRow * kWidth, sizeof columns);
        sums[i] += columns * std::bit_cast<Sum>(a[i / kPerRow * lanes + lane]);
      }
    }
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < kRegisters; ++i)
    std::memcpy(c + i * sizeof(Sums), &sums[i], sizeof(Sums));
}

template <int64_t kWidth>
[[gnu::always_inline]] inline void MultiplyAddWith(const CubeTask& task, uint32_t* scratch) {
  const int64_t lanes = LanesOf(task.dtype);
  const bool integer = IsInteger(task.dtype);
  const int64_t depth = task.a_grid.depth;
  const int64_t fractal = kFractalRows * lanes;
  uint32_t* const a = scratch;
  uint32_t* const b = scratch + depth * fractal;
  WidenB(task, lanes, b);
  for (int64_t m = 0; m < task.a_grid.outer; ++m) {
    for (int64_t k = 0; k < depth; ++k) {
      Widen(task, task.a + task.a_grid.IndexOf(m, k) * kFractalBytes, kFractalBytes,
            a + k * fractal);
    }
    for (int64_t n = 0; n < task.b_grid.outer; ++n) {
      const uint32_t* columns = b + n * depth * fractal;
      for (int64_t row = 0; row < kFractalRows; row += kWidth / 2) {
        std::byte* c =
            task.c + ((n * task.a_grid.outer + m) * kFractalRows + row) * kFractalRows * kSumBytes;
        if (integer) {
          MultiplyRows<uint32_t, kWidth>(a + row * lanes, columns, depth, lanes, c);
        } else {
          MultiplyRows<float, kWidth>(a + row * lanes, columns, depth, lanes, c);
        }
      }
    }
  }
}

[[gnu::target("avx512f,avx512bw")]] void MultiplyAddAvx512(const CubeTask& task,
                                                           uint32_t* scratch) {
  MultiplyAddWith<16>(task, scratch);
}

[[gnu::target("avx2")]] void MultiplyAddAvx2(const CubeTask& task, uint32_t* scratch) {
  MultiplyAddWith<8>(task, scratch);
}

}  // namespace

HostIsa BestHostIsa() {
  if (!__builtin_cpu_supports("avx2")) return HostIsa::kSse2;
  return __builtin_cpu_supports("avx512bw") ? HostIsa::kAvx512 : HostIsa::kAvx2;
}

FractalGrid GridOf(const Chip& chip, Buffer buffer, DType dtype, int64_t outer, int64_t k) {
  return {.outer = CeilDiv(outer, kFractalRows),
          .depth = CeilDiv(k, LanesOf(dtype)),
          .outer_major = buffer == Buffer::kL0A && !chip.l0a_column_major};
}

Cube::Cube(HostIsa isa) : isa_(isa) {
  if (isa > BestHostIsa()) {
    throw std::invalid_argument("this processor lacks " + std::string(Name(isa)));
  }
}

void Cube::MultiplyAdd(const CubeTask& task) {
  const int64_t fractals = (1 + task.b_grid.outer) * task.b_grid.depth;
  const int64_t elements = fractals * kFractalRows * LanesOf(task.dtype);
  if (std::ssize(widened_) < elements) widened_.resize(elements);
  if (isa_ == HostIsa::kAvx512) return MultiplyAddAvx512(task, widened_.data());
  if (isa_ == HostIsa::kAvx2) return MultiplyAddAvx2(task, widened_.data());
  MultiplyAddWith<4>(task, widened_.data());
}

float RoundToHf32(float value, const Hf32& hf32) {
  return std::bit_cast<float>(ToHf32(hf32)(std::bit_cast<uint32_t>(value)));
}

}  // namespace convcheck::npu
