// The backend `simt`: the project's kernels on the host simulator.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/backend.h"
#include "device/kernels/plan.h"
#include "device/kernels/routing.h"
#include "simulator/simt/abi.h"

namespace convcheck {

// Options: warp, shared, and those of planner.h.
std::unique_ptr<Backend> MakeSimtBackend(const BackendSpec& spec);

namespace kernels {

// Carries out a plan on host memory. Throws Fault.
void Simulate(const Plan& plan, const DeviceLimits& limits, Buffers& buffers);

// Every instance that a plan can name.
std::vector<std::string> AllKernelNames();

// Null if there is none.
const simt::Kernel* FindSimtKernel(std::string_view name);

}  // namespace kernels
}  // namespace convcheck
