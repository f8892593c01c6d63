// Puts a run's inputs into its buffers.
#pragma once

#include <functional>

#include "harness/fill.h"

namespace convcheck {

// Writes the whole span of one input, the same bytes each time. Gaps get all ones, which is a NaN
// in every float type and spoils any sum that it gets into.
using Feed = std::function<void(Role, const TensorView&)>;

Feed FeedOf(const Case& problem, const Tensors& inputs);

// The exact fill of a convolution, generated in place: it needs no memory of its own.
Feed ExactFeed(const Case& problem, const FillLimits& limits);

}  // namespace convcheck
