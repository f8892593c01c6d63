// The backend `cudnn`: NVIDIA's cuDNN 9, loaded at run time. docs/gpu.md lists its options.
#pragma once

#include <memory>

#include "core/backend.h"

namespace convcheck {

std::unique_ptr<Backend> MakeCudnnBackend(const BackendSpec& spec);

}  // namespace convcheck
