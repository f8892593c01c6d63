// The least that any kernel must move and multiply, to hold a run's usage against. It counts the
// elements that take part in at least one product, with no padding of any kind.
#pragma once

#include <cstdint>

#include "simulator/npu/job.h"

namespace convcheck::npu {

struct Compulsory {
  PathBytes bytes;
  int64_t multiply_adds = 0;
};

// Takes a job that is not TooLarge for a dry run.
Compulsory CompulsoryOf(const Job& job);

}  // namespace convcheck::npu
