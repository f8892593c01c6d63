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

// From the options warp and shared. Throws InputError.
DeviceLimits ReadSimulatedLimits(const BackendSpec& spec);

// With the simulated device named, and warp= spelled out.
BackendInfo OnSimulator(BackendInfo info, const DeviceLimits& limits);

// Throws Unsupported for what would take long enough to be taken for a hang.
void RequireSimulable(const Case& problem, double threads);

// Carries out a plan on host memory. Throws Fault.
void Simulate(const Plan& plan, const DeviceLimits& limits, Buffers& buffers);

// Every instance that a plan can name.
std::vector<std::string> AllKernelNames();

// Null if there is none.
const simt::Kernel* FindSimtKernel(std::string_view name);

}  // namespace kernels
}  // namespace convcheck
