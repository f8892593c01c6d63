// Tilers: from a workload and a chip to a plan. Each starts from the kernel's smallest plan and
// takes only steps that still fit, so it fails to fit only where no plan does.
#pragma once

#include <cstdint>

#include "simulator/npu/plan.h"

namespace convcheck::npu {

// No plan for the kernel needs less of any buffer, or less of load3d. Throws InputError if the
// kernel does not compute the workload.
Plan SmallestPlan(const Workload& work, const Chip& chip, Kernel kernel);

// A plan that uses the chip well. Where none fits it is the smallest, whose allocation says why.
Plan Tile(const Workload& work, const Chip& chip, Kernel kernel, bool deterministic = false);

// Likewise, but drawn from all the plans that the kernel can follow, sensible or not.
Plan RandomPlan(const Workload& work, const Chip& chip, Kernel kernel, uint64_t seed);

}  // namespace convcheck::npu
