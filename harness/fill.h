// The three kinds of input data. They depend only on the case, its seed and the limits, and are the
// same on every machine. docs/numerics.md says what each one is for.
#pragma once

#include "core/numerics.h"
#include "core/tensor.h"

namespace convcheck {

// What of an implementation's numerics shapes the data. Equal limits give equal data.
struct FillLimits {
  double exact_sum = 0;      // integer partial sums stay exact up to this
  double exact_operand = 0;  // and so do integer operands
  WeightLimits weights;
  bool infinities = true;
  bool nans = true;

  bool operator==(const FillLimits&) const = default;
};

FillLimits LimitsFor(const Case& problem, const Numerics& numerics);

// The case's InputRoles, already rounded to their types. `fill` is not kAll.
Tensors MakeInputs(const Case& problem, Fill fill, const FillLimits& limits);

}  // namespace convcheck
