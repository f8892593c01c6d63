// Checks a sequence of cases on several backends with several jobs, and turns the failures into
// findings. Results are taken in the order of the cases, so they do not depend on the jobs.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "properties/domain.h"
#include "properties/tally.h"

namespace convcheck {

struct Campaign {
  // The case at a position, or nothing once the campaign is over. Called in order, by one thread at
  // a time.
  std::function<std::optional<Sample>(uint64_t position)> next;
  bool vary_threads = false;  // use the samples' thread counts where a backend leaves them open
  std::vector<BackendSpec> backends;
  KnownBugs known;
  Limits limits;
  int64_t jobs = 1;
  bool investigate = true;  // shrink and explain the first failure of each group

  // All are optional, and called by one thread at a time.
  std::function<void(std::span<const Observation>)> on_results;  // of one case on one backend
  std::function<void(std::span<const BackendTally>, size_t groups)> on_progress;
};

struct CampaignReport {
  std::vector<BackendTally> tallies;  // one for each backend
  std::vector<Finding> findings;      // new ones, in the order in which they first showed
  bool interrupted = false;
};

// Failures are grouped by backend, implementation, operator, direction, dtype and symptom; groups
// that shrink to the same case are then joined.
CampaignReport RunCampaign(const Campaign& campaign);

}  // namespace convcheck
