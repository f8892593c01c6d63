#include "simulator/npu/fit.h"

#include "simulator/npu/tiler.h"

namespace convcheck::npu {

Fit DoesItFit(const Case& problem, const Chip& chip, Kernel kernel) {
  const Workload work = Lower(problem, chip);
  const Allocation allocation = AllocationOf(work, chip, SmallestPlan(work, chip, kernel));
  return {.refusal = allocation.refusal, .least_bytes = allocation.peak_bytes};
}

}  // namespace convcheck::npu
