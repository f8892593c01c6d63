#include "device/registry.h"

#include <fmt/format.h>

#include "core/error.h"
#include "device/onednn/onednn_backend.h"
#include "device/reference/reference_backend.h"

namespace convcheck {

std::span<const BackendEntry> AllBackends() {
  static const std::vector<BackendEntry> kBackends = {
      {"reference", MakeReferenceBackend, false, "the float64 definition"},
      {"onednn", MakeOnednnBackend, true, "oneDNN on the CPU"},
  };
  return kBackends;
}

std::unique_ptr<Backend> MakeBackend(const BackendSpec& spec) {
  std::string names;
  for (const BackendEntry& entry : AllBackends()) {
    if (entry.name == spec.name) return entry.make(spec);
    names += fmt::format(" {}", entry.name);
  }
  throw InputError(fmt::format("--backend {}: unknown backend; there are{}", spec.name, names));
}

}  // namespace convcheck
