// The simulated NPU as a backend: npu[:chip=NAME|FILE,kernel=NAME,plan=FILE,random_plans=N].
#pragma once

#include <functional>
#include <memory>

#include "core/backend.h"
#include "simulator/npu/job.h"
#include "simulator/npu/memory.h"

namespace convcheck {

std::unique_ptr<Backend> MakeNpuBackend(const BackendSpec& spec);

// Runs a job that fits, with its cores in another order each time. `edit` may change the
// instructions first, which is how a test plants a fault.
Implementation NpuImplementation(const npu::Job& job,
                                 const std::function<void(npu::Program&)>& edit = {});

Numerics NumericsOf(const npu::Job& job);
Verdict VerdictOf(npu::FaultKind kind);

}  // namespace convcheck
