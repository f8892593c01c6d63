#include "harness/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/locate.h"

namespace convcheck {
namespace {

std::vector<int64_t> WrongPositions(const Expected& expected, const Values& actual) {
  std::vector<int64_t> wrong;
  for (int64_t i = 0; i < std::ssize(actual); ++i) {
    if (!IsAcceptable(expected, i, actual[i])) wrong.push_back(i);
  }
  return wrong;
}

// Whether the bytes are right for the other dense layout.
bool IsRightInOtherLayout(const TensorSpec& spec, const Expected& expected, const Values& actual) {
  if (spec.shape.size() < 3) return false;
  const bool first = IsDense(spec.shape, spec.strides, Layout::kChannelsFirst);
  if (!first && !IsDense(spec.shape, spec.strides, Layout::kChannelsLast)) return false;
  const Values reread =
      first ? ToChannelsFirst(spec.shape, actual) : ToChannelsLast(spec.shape, actual);
  return WrongPositions(expected, reread).empty();
}

double ErrorOverBound(const Expected& expected, size_t position, double actual) {
  const double error = std::abs(actual - expected.value[position]);
  if (!(error > 0 && error < INFINITY && expected.bound[position] > 0)) return 0;
  return error / (error <= expected.bound[position] ? expected.bound[position]
                                                    : Allowance(expected, position));
}

Outcome DescribeWrongValues(const Case& problem, Role role, const Expected& expected,
                            const Values& actual, const std::vector<int64_t>& wrong) {
  const TensorSpec spec = SpecOf(problem, role);
  Outcome outcome{.verdict = Verdict::kWrongValue, .buffer = std::string(Name(role))};
  if (IsRightInOtherLayout(spec, expected, actual)) {
    outcome.verdict = Verdict::kWrongLayout;
    outcome.detail = fmt::format("{} has the right values in the other layout", Name(role));
    return outcome;
  }
  const int64_t first = wrong.front();
  outcome.detail = fmt::format("{}[{}] is {}, expected {}", Name(role),
                               fmt::join(Coordinates(spec.shape, first), ","), actual[first],
                               RoundTo(expected.dtype, expected.value[first]));
  if (expected.bound[first] > 0) {
    outcome.detail += fmt::format(" within {:.3g}", Allowance(expected, first));
  }
  outcome.where = Locate(problem, role, wrong);
  return outcome;
}

// A check says little if, for most elements, zero would have passed too.
bool IsDecisive(const Expected& expected) {
  int64_t balance = 0;
  for (size_t i = 0; i < expected.value.size(); ++i) {
    if (expected.value[i] == 0 && expected.bound[i] < INFINITY) continue;
    balance += expected.bound[i] >= std::abs(expected.value[i]) ? -1 : 1;
  }
  return balance >= 0;
}

}  // namespace

bool IsAcceptable(const Expected& expected, size_t position, double actual) {
  const double value = expected.value[position];
  const double bound = expected.bound[position];
  if (std::abs(actual - value) <= bound || actual == value || bound == INFINITY) return true;
  if (std::isnan(value)) return std::isnan(actual);
  // Rounding is monotonic, so the ends of the interval round to the ends of what is right.
  return RoundTo(expected.dtype, value - bound) <= actual &&
         actual <= RoundTo(expected.dtype, value + bound);
}

Outcome Compare(const Case& problem, const Expectation& expectation, const Tensors& outputs) {
  Outcome outcome;
  double worst = 0;
  for (const auto& [role, actual] : outputs) {
    const Expected& expected = expectation.at(role);
    for (size_t i = 0; i < actual.size(); ++i) {
      worst = std::max(worst, ErrorOverBound(expected, i, actual[i]));
    }
    const std::vector<int64_t> wrong = WrongPositions(expected, actual);
    if (!wrong.empty()) {
      outcome = DescribeWrongValues(problem, role, expected, actual, wrong);
      break;
    }
    if (role != Role::kIndex && !IsDecisive(expected)) {
      outcome = {.verdict = Verdict::kInconclusive,
                 .detail = "the error bound exceeds most values",
                 .buffer = std::string(Name(role))};
    }
  }
  outcome.error_over_bound = worst;
  return outcome;
}

}  // namespace convcheck
