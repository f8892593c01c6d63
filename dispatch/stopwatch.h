// Times the implementations of a backend that computes on the host.
#pragma once

#include <map>

#include "core/backend.h"
#include "dispatch/child_process.h"
#include "harness/result.h"

namespace convcheck::dispatch {

class Stopwatch {
 public:
  // The backend is made in a child process.
  Stopwatch(BackendFactory make_backend, const BackendSpec& spec);

  // Seconds for each implementation: the least of several rounds in which they take turns, without
  // the steps that a backend announces, such as packing weights. Empty if any of them broke down.
  std::map<ImplId, double> Time(const Case& problem, double timeout);

 private:
  ChildProcess child_;
};

}  // namespace convcheck::dispatch
