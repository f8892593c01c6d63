// One run of one implementation in guarded, poisoned memory, and everything that can be said about
// it without knowing the right values.
#pragma once

#include <map>
#include <vector>

#include "core/backend.h"
#include "harness/arena.h"
#include "harness/result.h"
#include "harness/status.h"

namespace convcheck {

// What a worker lends to its runs.
struct Workbench {
  Arena arena;
  WorkerStatus* status = nullptr;
  int64_t max_allocation = 0;  // in bytes
  bool spoiled = false;        // a backend has said that this process is of no further use
};

// Inputs, with their bytes as they lie in memory, ready for any number of runs.
struct StagedInputs {
  Tensors values;
  std::map<Role, std::vector<std::byte>> images;
};

StagedInputs Stage(const Case& problem, Tensors inputs);

struct RunOutput {
  Outcome outcome;  // `pass` says that nothing but the values is left to check
  Tensors outputs;
};

RunOutput RunGuarded(const Case& problem, const Implementation& implementation,
                     const StagedInputs& inputs, FlushSide side, Workbench& bench);

Outcome OutOfBounds(const Overrun& overrun, bool written);

// Runs `action` as backend code, and turns what it throws into an outcome.
Outcome CallBackend(Workbench& bench, const std::function<void()>& action);

}  // namespace convcheck
