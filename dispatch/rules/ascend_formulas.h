// The host predicates with which CANN's ops-nn (merge request 4898) guards its 3D weight gradient.
// They answer as the vendor's code does, wrap-around included, but with no undefined behaviour.
#pragma once

#include <cstdint>

#include "core/layout.h"

namespace convcheck::dispatch::ascend {

// One tensor plays dy, and gives a tile of 16 x 16. The other plays x, and gives a band of rows.
struct Operands {
  int64_t dy_width = 1;
  int64_t x_width = 1;
  int64_t dy_bytes = 2;  // of an element
  int64_t x_bytes = 2;
  int64_t extent_h = 1;  // of the dilated kernel
  int64_t extent_w = 1;
  int64_t stride_h = 1;
  Dims padding;  // h and w; or top, bottom, left and right
};

bool PaddingIsValid(const Operands& operands);

// Whether the L1 rule counts the stride as 1. The 2D kernel can skip the rows between strides.
bool TakesStrideShortcut(const Operands& operands);
Operands WithStrideShortcut(Operands operands);

struct L1Need {
  int64_t tile = 0;
  int64_t band = 0;
  int64_t total = 0;
};

// Neither takes the shortcut by itself. ExactNeed saturates at 2^61.
L1Need WrappedNeed(const Operands& operands);
L1Need ExactNeed(const Operands& operands);

// The vendor compares without sign, so a negative sum exceeds.
inline bool Exceeds(const L1Need& need, int64_t l1_bytes) {
  return need.total < 0 || need.total > l1_bytes;
}

}  // namespace convcheck::dispatch::ascend
