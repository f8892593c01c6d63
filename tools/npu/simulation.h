// What `npu simulate` finds out about one case, before it is printed or drawn.
#pragma once

#include <optional>
#include <string>

#include "core/case.h"
#include "harness/result.h"
#include "simulator/npu/compulsory.h"
#include "simulator/npu/simulate.h"

namespace convcheck {

struct Simulation {
  enum class Depth : uint8_t { kAllocation, kDryRun, kFull };

  Case problem;
  npu::Workload work;
  npu::Chip chip;
  npu::Plan plan;
  npu::Allocation allocation;

  Depth depth = Depth::kAllocation;
  std::optional<npu::Usage> usage;  // of a run that reached its end
  npu::Compulsory compulsory;
  std::optional<Outcome> outcome;  // a fault, or the comparison with the reference
  std::string note;                // why less was done than was asked
};
constexpr auto Spellings(Simulation::Depth) { return Spelled("allocation", "dry_run", "full"); }

// Throws InputError for a plan that the kernel cannot follow and for a full run that is too large,
// and Unsupported.
Simulation Simulate(const Case& problem, const npu::Chip& chip, const npu::Plan& plan, bool dry_run,
                    const npu::RunOptions& options = {});

std::string ToText(const Simulation& simulation);

// One line. `trace` is left out if it is empty.
std::string ToJson(const Simulation& simulation, const std::vector<std::string>& trace = {});

std::string ToSvg(const Simulation& simulation);

}  // namespace convcheck
