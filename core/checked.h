// Size arithmetic that throws InputError where 64 bits do not hold the result.
#pragma once

#include <cstdint>
#include <span>

#include "core/error.h"

namespace convcheck {

struct OverflowError : InputError {
  OverflowError() : InputError("a size overflows 64 bits") {}
};

inline int64_t CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw OverflowError();
  return sum;
}

inline int64_t CheckedMul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw OverflowError();
  return product;
}

inline int64_t CheckedProduct(std::span<const int64_t> factors) {
  int64_t product = 1;
  for (const int64_t factor : factors) product = CheckedMul(product, factor);
  return product;
}

// Division by a positive number, rounded as named for negative numerators too.
constexpr int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t CeilDiv(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return CeilDiv(a, multiple) * multiple; }

}  // namespace convcheck
