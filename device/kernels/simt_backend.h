// The backend `simt`: the project's kernels on the host simulator.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/backend.h"
#include "device/kernels/plan.h"
#include "device/kernels/routing.h"

namespace convcheck {

// Options: warp, shared, and those of planner.h.
std::unique_ptr<Backend> MakeSimtBackend(const BackendSpec& spec);

namespace kernels {

// Carries out a plan on host memory. Throws Fault.
void Simulate(const Plan& plan, const DeviceLimits& limits, Buffers& buffers);

// Every instance that a plan can name.
std::vector<std::string> AllKernelNames();

}  // namespace kernels
}  // namespace convcheck
