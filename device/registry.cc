#include "device/registry.h"

#include <fmt/format.h>

#include "core/error.h"
#include "device/cudnn/cudnn_backend.h"
#include "device/kernels/gpu_backend.h"
#include "device/kernels/simt_backend.h"
#include "device/miopen/miopen_backend.h"
#include "device/npu/npu_backend.h"
#include "device/onednn/onednn_backend.h"
#include "device/reference/reference_backend.h"

namespace convcheck {

std::span<const BackendEntry> AllBackends() {
  static const std::vector<BackendEntry> kBackends = {
      {"reference", MakeReferenceBackend, false, "the float64 definition"},
      {"onednn", MakeOnednnBackend, true, "oneDNN on the CPU"},
      {"cudnn", MakeCudnnBackend, true, "cuDNN 9 on an NVIDIA GPU"},
      {"miopen", MakeMiopenBackend, true, "MIOpen on an AMD GPU"},
      {"cuda", MakeCudaBackend, true, "the project's kernels on an NVIDIA GPU"},
      {"hip", MakeHipBackend, true, "the project's kernels on an AMD GPU"},
      {"simt", MakeSimtBackend, false, "the project's kernels on the host simulator"},
      {"npu", MakeNpuBackend, false, "a simulated Ascend-like NPU"},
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
