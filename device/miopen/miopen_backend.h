// The backend `miopen`: AMD's MIOpen, loaded at run time. docs/gpu.md lists its options.
#pragma once

#include <memory>

#include "core/backend.h"

namespace convcheck {

std::unique_ptr<Backend> MakeMiopenBackend(const BackendSpec& spec);

}  // namespace convcheck
