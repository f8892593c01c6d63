// What the speed benchmark times. All times are seconds of wall clock.
#pragma once

#include <string>
#include <vector>

#include "core/backend.h"
#include "harness/result.h"

namespace convcheck {

// A whole process, with its output discarded. Throws if it does not exit with 0.
double TimeProcess(const std::vector<std::string>& arguments);

// One creation and one execution of the first implementation for each case, in this process, on
// memory that is already mapped. Layout conversions do not count.
double TimeLibrary(const BackendSpec& spec, const std::vector<Case>& cases);

// The naive reference alone.
double TimeReference(const std::vector<Case>& cases);

// As the worker reports it. Throws unless every case passes.
TimeSplit SplitOfChecks(const BackendSpec& spec, const std::vector<Case>& cases);

}  // namespace convcheck
