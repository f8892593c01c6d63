// Puts implementations through every fill of one case. Runs inside a worker.
#pragma once

#include <deque>

#include "harness/expect.h"
#include "harness/fill.h"
#include "harness/guarded_run.h"

namespace convcheck {

// Data and expectations are computed once, and shared by implementations that declare alike.
class Trial {
 public:
  Trial(const Case& problem, Workbench& bench) : problem_(problem), bench_(bench) {}

  // Sets the result's outcome and fill.
  void Judge(const Implementation& implementation, Result& result);

 private:
  struct Data {
    Fill fill = Fill::kExact;
    FillLimits limits;
    StagedInputs inputs;
    std::deque<std::pair<Numerics, Expectation>> expectations;
  };

  Data& DataFor(Fill fill, const Numerics& numerics);
  Outcome JudgeValues(Data& data, const Numerics& numerics, const Tensors& outputs);

  const Case& problem_;
  Workbench& bench_;
  std::deque<Data> data_;
};

}  // namespace convcheck
