// Whether a kernel can run a case on a chip, from its smallest plan and that plan's allocation. No
// instruction runs, so the answer takes microseconds whatever the case's size.
//
//   const Fit fit = DoesItFit(problem, LoadChip("910b2"), Kernel::kDw3d);
//   if (fit.refusal) fmt::print("{}\n", ToString(*fit.refusal));
//
// A transposed convolution's weight gradient slides its windows over dy, so dy's rows go into L1.
#pragma once

#include <optional>

#include "core/case.h"
#include "simulator/npu/allocation.h"
#include "simulator/npu/chip.h"
#include "simulator/npu/plan.h"

namespace convcheck::npu {

struct Fit {
  // Set if no plan fits: a buffer with its need and capacity, or a field of load3d with its range.
  std::optional<Refusal> refusal;
  // The least that any plan reserves.
  BufferBytes least_bytes;
};

// Takes a valid case. Throws Unsupported for an operator or a type that the chip does not have, and
// InputError if the kernel is for another direction.
Fit DoesItFit(const Case& problem, const Chip& chip, Kernel kernel);

}  // namespace convcheck::npu
