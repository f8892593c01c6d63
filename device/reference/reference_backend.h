// The reference as a backend: it computes in float64 and rounds once into the case's tensors.
#pragma once

#include "core/backend.h"

namespace convcheck {

std::unique_ptr<Backend> MakeReferenceBackend(const BackendSpec& spec);

// The one implementation, for backends that build on it.
Implementation ReferenceImplementation(const Case& problem);

}  // namespace convcheck
