#include "harness/trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/compare.h"
#include "harness/dropout_mask.h"
#include "harness/locate.h"

namespace convcheck {
namespace {

struct Step {
  Fill fill = Fill::kExact;
  FlushSide side = FlushSide::kEnd;
  bool repeats = false;  // the step before it, at the same addresses
};

// Both sides get a run. A repeat needs data that rounds, and the same alignment, on which the order
// of summation may depend.
std::vector<Step> Schedule(Fill fill, bool deterministic) {
  const bool all = fill == Fill::kAll;
  std::vector<Step> steps = {{all ? Fill::kExact : fill, FlushSide::kEnd},
                             {all ? Fill::kRandom : fill, FlushSide::kStart}};
  if (deterministic && fill != Fill::kExact) steps.push_back({steps[1].fill, steps[1].side, true});
  if (all) steps.push_back({Fill::kSpecial, FlushSide::kEnd});
  return steps;
}

Outcome CompareRuns(const Case& problem, Role role, const Values& first, const Values& second) {
  std::vector<int64_t> differing;
  for (int64_t i = 0; i < std::ssize(first); ++i) {
    if (first[i] != second[i] && !(std::isnan(first[i]) && std::isnan(second[i]))) {
      differing.push_back(i);
    }
  }
  if (differing.empty()) return {};
  return {.verdict = Verdict::kNondeterministic,
          .detail = fmt::format("{} differs between two runs: {}, then {}", Name(role),
                                first[differing[0]], second[differing[0]]),
          .buffer = std::string(Name(role)),
          .where = Locate(problem, role, differing)};
}

// A dropout mask depends on the seed alone, so it must repeat whatever the data.
Outcome CheckRepetition(const Case& problem, const Step& step, const Tensors& previous,
                        const Tensors& outputs) {
  for (const auto& [role, values] : previous) {
    if (!step.repeats && role != Role::kMask) continue;
    Outcome outcome = CompareRuns(problem, role, values, outputs.at(role));
    if (IsFinding(outcome.verdict)) return outcome;
  }
  return {};
}

}  // namespace

Trial::Data& Trial::DataFor(Fill fill, const Numerics& numerics) {
  const FillLimits limits = LimitsFor(problem_, numerics);
  for (Data& data : data_) {
    if (data.fill == fill && data.limits == limits) return data;
  }
  return data_.emplace_back(Data{.fill = fill,
                                 .limits = limits,
                                 .inputs = Stage(problem_, MakeInputs(problem_, fill, limits))});
}

Outcome Trial::JudgeValues(Data& data, const Numerics& numerics, const Tensors& outputs) {
  if (problem_.op == Op::kDropout) {
    Outcome outcome = JudgeDropoutMask(problem_, outputs.at(Role::kMask));
    if (IsFinding(outcome.verdict)) return outcome;
    Tensors inputs = data.inputs.values;
    inputs[Role::kMask] = outputs.at(Role::kMask);
    return Compare(problem_, Expect(problem_, inputs, numerics), outputs);
  }
  for (const auto& [declared, expectation] : data.expectations) {
    if (declared == numerics) return Compare(problem_, expectation, outputs);
  }
  data.expectations.emplace_back(numerics, Expect(problem_, data.inputs.values, numerics));
  return Compare(problem_, data.expectations.back().second, outputs);
}

void Trial::Judge(const Implementation& implementation, Result& result) {
  const Numerics& numerics = implementation.numerics;
  Tensors previous;
  double worst = 0;
  for (const Step& step : Schedule(problem_.fill, numerics.deterministic)) {
    bench_.status->fill = step.fill;
    Data& data = DataFor(step.fill, numerics);
    auto [outcome, outputs] = RunGuarded(problem_, implementation, data.inputs, step.side, bench_);
    if (outcome.verdict == Verdict::kPass) {
      outcome = CheckRepetition(problem_, step, previous, outputs);
    }
    if (outcome.verdict == Verdict::kPass) {
      if (step.repeats) continue;
      outcome = JudgeValues(data, numerics, outputs);
    }
    if (IsFinding(outcome.verdict) || outcome.verdict == Verdict::kUnsupported) {
      result.outcome = outcome;
      result.fill = step.fill;
      return;
    }
    worst = std::max(worst, outcome.error_over_bound);
    // One decisive fill makes a pass. Special values alone are mostly zeros and infinities.
    if (previous.empty() || (outcome.verdict == Verdict::kPass && step.fill != Fill::kSpecial)) {
      result.outcome = outcome;
    }
    previous = std::move(outputs);
  }
  result.outcome.error_over_bound = worst;
}

}  // namespace convcheck
