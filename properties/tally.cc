#include "properties/tally.h"

namespace convcheck {

void Count(std::span<const Observation> results, std::span<const KnownBug> known,
           BackendTally& tally) {
  bool judged = false;
  for (const Observation& seen : results) {
    const Outcome& outcome = seen.result.outcome;
    if (outcome.verdict == Verdict::kUnsupported) {
      ++tally.unsupported[{seen.problem.dtype, outcome.detail}];
      continue;
    }
    if (outcome.verdict == Verdict::kInconclusive) {
      ++tally.inconclusive;
      continue;
    }
    judged = true;
    ++tally.judged_by_impl[seen.result.impl.name];
    if (const KnownBug* bug = FindKnownBug(known, SituationOf(seen))) {
      ++tally.known[bug->id];
    } else {
      ++(IsFinding(outcome.verdict) ? tally.new_failures : tally.passes);
    }
  }
  ++tally.cases;
  tally.cases_judged += judged ? 1 : 0;
}

}  // namespace convcheck
