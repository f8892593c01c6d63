// Kernels: from a job to instructions.
#pragma once

#include <cstdint>
#include <vector>

#include "simulator/npu/job.h"
#include "simulator/npu/staging.h"

namespace convcheck::npu {

// How many cores run in each phase.
std::vector<int64_t> CoresPerPhase(const Job& job);

// Hands over one core's instructions one by one, so that a large job is never held whole.
void EmitCore(const Job& job, int64_t phase, int64_t core, const Emit& emit);

// All of them, to keep or to change.
Program Compile(const Job& job);

// The kernels behind EmitCore. Each takes a range of the plan's WorkUnits.
void EmitConvolution(const Job& job, const Range& units, const Emit& emit);
void EmitWeightGradient(const Job& job, const Range& units, const Emit& emit);
void EmitPooling(const Job& job, const Range& units, const Emit& emit);

}  // namespace convcheck::npu
