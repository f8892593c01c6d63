#include "harness/check_limits.h"

#include <fmt/format.h>
#include <unistd.h>

#include "core/case_text.h"
#include "core/error.h"
#include "core/tensor.h"

namespace convcheck {
namespace {

std::string InBinaryUnits(double bytes) {
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (bytes < 1024) return fmt::format("{:.4g} {}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{:.4g} TiB", bytes);
}

}  // namespace

int64_t HalfOfPhysicalMemory() { return sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE); }

double TimeLimit(const Case& problem, const Limits& limits) {
  return limits.seconds * (1 + Work(problem) / 1e7);
}

double MemoryNeeded(const Case& problem) {
  const double fills = problem.fill == Fill::kAll ? 3 : 1;
  double bytes = 0;
  const auto add = [&](const std::vector<Role>& roles, double stored, double as_doubles) {
    for (const Role role : roles) {
      bytes += stored * static_cast<double>(SpanInBytes(SpecOf(problem, role))) +
               as_doubles * sizeof(double) * static_cast<double>(CountOf(problem, role));
    }
  };
  // Stored: the guarded buffer, a converted copy, and an input's image for each fill. As doubles:
  // each fill's inputs, results and bounds, their magnitudes, and the outputs of two runs.
  add(InputRoles(problem), 2 + fills, fills + 1);
  add(OutputRoles(problem), 2, 2 * fills + 3);
  return bytes;
}

void RequireWithinMemory(const Case& problem, const Limits& limits) {
  const double needed = MemoryNeeded(problem);
  const auto limit = static_cast<double>(limits.max_memory);
  if (needed <= limit) return;
  throw InputError(fmt::format("'{}' needs about {} of memory, and --max-memory is {}",
                               ToString(problem), InBinaryUnits(needed), InBinaryUnits(limit)));
}

}  // namespace convcheck
