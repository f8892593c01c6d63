// A counter-based generator: a number depends only on its key and its position, so data is the same
// on every machine and compiler and in any order of generation. Stored goldens depend on it.
#pragma once

#include <cstdint>

namespace convcheck {

// The SplitMix64 finaliser: a bijection in which every input bit affects every output bit.
constexpr uint64_t Scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// Also derives keys: RandomBits(key, i) is the key of the i-th independent stream.
constexpr uint64_t RandomBits(uint64_t key, uint64_t position) {
  return Scramble(Scramble(key + 1) + (position + 1) * 0x9e3779b97f4a7c15);
}

// Uniform in [0, 1).
constexpr double UnitInterval(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

// Uniform from `low` to `high`, both included.
constexpr int64_t Between(uint64_t bits, int64_t low, int64_t high) {
  __extension__ using Wide = unsigned __int128;
  return low + static_cast<int64_t>((Wide{bits} * static_cast<uint64_t>(high - low + 1)) >> 64);
}

}  // namespace convcheck
