// Runs one primitive on the harness's buffers, converting tensors to and from its layouts.
#pragma once

#include <functional>

#include "core/backend.h"
#include "device/onednn/candidates.h"

namespace convcheck::onednn {

// The primitives are created in the first call, and kept for the later ones.
std::function<void(Buffers&)> Runner(const Library& library, const Case& problem,
                                     const Candidate& candidate);

}  // namespace convcheck::onednn
