#include "device/gpu/library_search.h"

#include <fmt/format.h>

#include <cstdlib>

#include "core/backend.h"

namespace convcheck::gpu {

DynamicLibrary LoadFirst(const std::string& chosen, const std::vector<std::string>& usual,
                         std::string_view what, std::string_view advice) {
  std::string first_reason;
  for (const std::string& path : chosen.empty() ? usual : std::vector{chosen}) {
    try {
      return DynamicLibrary(path);
    } catch (const Unavailable& error) {
      if (first_reason.empty()) first_reason = error.what();
    }
  }
  throw Unavailable(fmt::format("{} was not found ({}): {}", what, first_reason, advice));
}

std::string RocmPath(std::string_view file) {
  const char* root = std::getenv("ROCM_PATH");
  return fmt::format("{}/lib/{}", root != nullptr ? root : "/opt/rocm", file);
}

}  // namespace convcheck::gpu
