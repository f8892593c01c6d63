// oneDNN on the CPU: onednn[:lib=PATH,isa=NAME,threads=N].
#pragma once

#include "core/backend.h"

namespace convcheck {

std::unique_ptr<Backend> MakeOnednnBackend(const BackendSpec& spec);

}  // namespace convcheck
