#include "device/registry.h"

#include <fmt/format.h>

#include "core/error.h"
#include "device/cudnn/cudnn_backend.h"
#include "device/kernels/gpu_backend.h"
#include "device/kernels/simt_backend.h"
#include "device/miopen/miopen_backend.h"
#include "device/npu/npu_backend.h"
#include "device/onednn/onednn_backend.h"
#include "device/plugin/kernel_file.h"
#include "device/plugin/plugin_backend.h"
#include "device/python/python_backend.h"
#include "device/reference/reference_backend.h"

namespace convcheck {
namespace {

template <BackendFactory kMakeOwn>
std::unique_ptr<Backend> OwnOrUsers(const BackendSpec& spec) {
  return NamesUsersKernel(spec) ? MakeKernelFileBackend(spec) : kMakeOwn(spec);
}

}  // namespace

std::span<const BackendEntry> AllBackends() {
  static const std::vector<BackendEntry> kBackends = {
      {"reference", MakeReferenceBackend, false, "the float64 definition"},
      {"onednn", MakeOnednnBackend, true, "oneDNN on the CPU"},
      {"cudnn", MakeCudnnBackend, true, "cuDNN 9 on an NVIDIA GPU"},
      {"miopen", MakeMiopenBackend, true, "MIOpen on an AMD GPU"},
      {"cuda", OwnOrUsers<MakeCudaBackend>, true,
       "the project's kernels, or file=, on an NVIDIA GPU"},
      {"hip", OwnOrUsers<MakeHipBackend>, true, "the project's kernels, or file=, on an AMD GPU"},
      {"simt", OwnOrUsers<MakeSimtBackend>, false,
       "the project's kernels, or file=, on the host simulator"},
      {"npu", MakeNpuBackend, false, "a simulated Ascend-like NPU"},
      {"pytorch", MakePytorchBackend, false, "PyTorch's operators and gradients"},
      {"python", MakePythonBackend, false, "your functions over NumPy arrays"},
      {"plugin", MakePluginBackend, false, "your shared library"},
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
