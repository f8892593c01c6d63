// Runs a job on the machine.
//
//   const Usage counted = DryRun(job);
//   const Usage usage = Run(job, {{Role::kX, x}, {Role::kW, w}, {Role::kY, y}});
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "core/tensor.h"
#include "simulator/npu/job.h"
#include "simulator/npu/machine.h"

namespace convcheck::npu {

struct RunOptions {
  uint64_t core_order = 0;  // 0 runs the cores in ascending order; any other value shuffles them
  HostIsa isa = BestHostIsa();
  // Runs in place of the kernel's own instructions: see Compile.
  const Program* program = nullptr;
  // Sees each instruction before it runs.
  std::function<void(int64_t phase, int64_t core, const Instruction&)> trace;
};

// The case's inputs and outputs, in any layout.
using HostTensors = std::map<Role, TensorView>;

// Packs the inputs into GM, executes and unpacks the outputs. Both throw MachineFault.
Usage Run(const Job& job, const HostTensors& tensors, const RunOptions& options = {});
Usage DryRun(const Job& job, const RunOptions& options = {});

// Why a job is too large to run or to dry-run in reasonable time and memory, if it is.
std::optional<std::string> TooLarge(const Job& job, bool dry_run);

}  // namespace convcheck::npu
