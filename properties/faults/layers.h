// Pooling, LRN across channels and dropout for tests. They are right as set up, and a fault is a
// change to the set-up.
#pragma once

#include <cmath>

#include "properties/faults/staging.h"

namespace convcheck::faults {

struct LayerSetup {
  Case problem;  // what the kernel believes
  Staging staging;
  bool multiplies_by_reciprocal = false;  // right, but different

  // Pooling.
  float first_maximum = -INFINITY;
  bool ignores_nan = false;
  bool takes_last_tie = false;
  bool indexes_whole_sample = false;  // and not one plane
  bool divides_by_kernel = false;
  bool overwrites_gradient = false;  // where windows overlap
  int64_t lanes_dropped = 0;

  // LRN.
  int64_t window_shift = 0;
  bool stops_at_block = false;  // of channels
  bool gradient_window_is_not_mirrored = false;

  // Dropout.
  bool scales = true;
  int64_t shares_mask_of = 1;  // so many neighbours
  bool gradient_redraws = false;
};

// Throws Unsupported.
LayerSetup LayerSetupOf(const Case& problem);

void RunLayer(const Case& problem, const LayerSetup& setup, Buffers& buffers);

}  // namespace convcheck::faults
