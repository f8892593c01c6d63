// How the test kernels move tensors into their float buffers and back, and the faults of that.
#pragma once

#include <span>

#include "core/backend.h"

namespace convcheck::faults {

constexpr int64_t kLanes = 8;

struct Staging {
  bool ignores_batch_gap = false;    // of inputs
  bool ignores_row_gap = false;      // of outputs
  bool assumes_alignment = false;    // rounds an input's address down to 16 bytes
  bool loads_whole_vectors = false;  // also at an input's end
  bool stores_a_byte_more = false;   // after an output's end
  bool adds_to_output = false;       // which it has not cleared
  bool truncates = false;            // towards zero, where it should round
  bool rounds_ties_away = false;     // for integers
  bool wraps = false;                // where an integer should saturate
  bool reads_u8_as_s8 = false;
  bool writes_channels_first = false;  // whatever the output's layout
  bool flushes_subnormals = false;
  bool scales_input_in_place = false;
};

// In logical order.
std::vector<float> Fetch(const TensorView& tensor, const Staging& staging);
void Deliver(std::span<const float> values, const TensorView& tensor, const Staging& staging);

// Poisoned, like any workspace.
std::span<float> Workspace(int64_t count, Buffers& buffers);

}  // namespace convcheck::faults
