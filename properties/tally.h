// What a run covered, and above all what it did not.
#pragma once

#include <map>
#include <span>
#include <string>

#include "properties/finding.h"

namespace convcheck {

struct BackendTally {
  BackendInfo info;
  int64_t cases = 0;
  int64_t cases_judged = 0;  // some implementation passed or failed
  int64_t passes = 0;        // this and the rest count implementations
  int64_t inconclusive = 0;
  int64_t new_failures = 0;
  std::map<std::string, int64_t> known;                          // by id
  std::map<std::string, int64_t> judged_by_impl;                 // by name
  std::map<std::pair<DType, std::string>, int64_t> unsupported;  // by dtype and reason
};

// Adds one case's results on one backend.
void Count(std::span<const Observation> results, std::span<const KnownBug> known,
           BackendTally& tally);

}  // namespace convcheck
