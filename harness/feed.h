// Puts a run's inputs into its buffers.
#pragma once

#include <functional>

#include "harness/exact_data.h"

namespace convcheck {

// Writes the whole span of one input, the same bytes each time. Gaps get all ones, which is a NaN
// in every float type and spoils any sum that it gets into.
using Feed = std::function<void(Role, const TensorView&)>;

Feed FeedOf(const Case& problem, const Tensors& inputs);

// It refers to `data`.
Feed ExactFeed(const ExactData& data);

}  // namespace convcheck
