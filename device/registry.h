// Every backend that the command line offers.
#pragma once

#include <span>
#include <string_view>

#include "core/backend.h"

namespace convcheck {

struct BackendEntry {
  std::string_view name;
  BackendFactory make = nullptr;
  bool is_default = false;  // checked when no --backend is given, if it can run here
  std::string_view summary;
};

std::span<const BackendEntry> AllBackends();

// A BackendFactory over all of them.
std::unique_ptr<Backend> MakeBackend(const BackendSpec& spec);

}  // namespace convcheck
