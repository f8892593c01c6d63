#include "harness/locate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

namespace convcheck {
namespace {

bool IsWeights(Role role) { return role == Role::kW || role == Role::kDw; }

std::string AxisName(const Case& problem, Role role, size_t axis, size_t rank) {
  if (rank == 1) return "channel";
  if (axis >= 2) {
    constexpr std::array kFromInnermost = {"column", "row", "slice"};
    return fmt::format("{}{}", IsWeights(role) ? "kernel " : "", kFromInnermost[rank - 1 - axis]);
  }
  if (!IsWeights(role)) return axis == 0 ? "image" : "channel";
  return (axis == 0) == (problem.op == Op::kConv) ? "output channel" : "input channel";
}

// `per_group` is the length of the axis within one group.
std::string ChannelRemark(const Dims& hit, int64_t length, int64_t per_group) {
  std::set<int64_t> groups;
  int64_t lowest = per_group;
  for (const int64_t channel : hit) {
    groups.insert(channel / per_group);
    lowest = std::min(lowest, channel % per_group);
  }
  if (per_group > 1 && std::ssize(groups) < length / per_group) {
    return fmt::format(" (group {})", Ranges({groups.begin(), groups.end()}));
  }
  // Depthwise kernels block over all channels, and others over those of a group.
  if (per_group == 1) {
    per_group = length;
    lowest = hit.front();
  }
  for (const int64_t block : {64, 32, 16, 8, 4}) {
    const int64_t tail_start = per_group - per_group % block;
    if (tail_start > 0 && lowest >= tail_start) {
      return fmt::format(" (the tail after blocks of {})", block);
    }
  }
  return "";
}

// Whether the coordinates are runs that start from either end of the axis.
bool IsBorder(const Dims& hit, int64_t length) {
  for (int64_t i = 0; i < std::ssize(hit); ++i) {
    if (hit[i] != i && hit[i] != length - (std::ssize(hit) - i)) return false;
  }
  return true;
}

bool AllOnAFace(const Dims& shape, const std::vector<int64_t>& positions) {
  return std::ranges::all_of(positions, [&](int64_t position) {
    const Dims at = Coordinates(shape, position);
    for (size_t axis = 2; axis < shape.size(); ++axis) {
      if (shape[axis] > 2 && (at[axis] == 0 || at[axis] == shape[axis] - 1)) return true;
    }
    return false;
  });
}

}  // namespace

std::string Ranges(const std::vector<int64_t>& values) {
  constexpr size_t kMostRuns = 6;
  std::vector<std::string> runs;
  for (size_t start = 0; start < values.size();) {
    if (runs.size() == kMostRuns) {
      runs.emplace_back("...");
      break;
    }
    size_t end = start;
    while (end + 1 < values.size() && values[end + 1] == values[end] + 1) ++end;
    runs.push_back(end == start ? fmt::format("{}", values[start])
                                : fmt::format("{}..{}", values[start], values[end]));
    start = end + 1;
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

std::string Locate(const Case& problem, Role role, const std::vector<int64_t>& positions) {
  const Dims shape = ShapeOf(problem, role);
  const int64_t count = CountOf(problem, role);
  if (std::ssize(positions) == count) return fmt::format("all of {}", Name(role));

  std::vector<std::set<int64_t>> hits(shape.size());
  for (const int64_t position : positions) {
    const Dims at = Coordinates(shape, position);
    for (size_t axis = 0; axis < shape.size(); ++axis) hits[axis].insert(at[axis]);
  }
  std::vector<std::string> phrases;
  bool spatially_confined = false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Dims hit(hits[axis].begin(), hits[axis].end());
    if (std::ssize(hit) == shape[axis]) continue;
    std::string phrase =
        fmt::format("{} {}", AxisName(problem, role, axis, shape.size()), Ranges(hit));
    const bool spans_groups = axis == (shape.size() == 1 || IsWeights(role) ? 0 : 1);
    if (axis >= 2) {
      spatially_confined = true;
      if (IsBorder(hit, shape[axis])) phrase += " (border)";
    } else if (spans_groups || IsWeights(role)) {
      phrase += ChannelRemark(hit, shape[axis], shape[axis] / (spans_groups ? problem.groups : 1));
    }
    phrases.push_back(phrase);
  }
  if (!spatially_confined && AllOnAFace(shape, positions)) phrases.emplace_back("the border only");
  if (phrases.empty()) phrases.emplace_back("scattered");
  return fmt::format("{} of {} elements of {}: {}", positions.size(), count, Name(role),
                     fmt::join(phrases, "; "));
}

}  // namespace convcheck
