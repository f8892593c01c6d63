// The one table of where oneDNN's definitions and arithmetic differ from the project's.
#pragma once

#include <string_view>

#include "core/numerics.h"

namespace convcheck::onednn {

Numerics DeclaredNumerics(const Case& problem, std::string_view implementation);

}  // namespace convcheck::onednn
