// Takes the backend's place in a build that found no cuDNN headers.

#include "device/cudnn/cudnn_backend.h"

namespace convcheck {

std::unique_ptr<Backend> MakeCudnnBackend(const BackendSpec& /*spec*/) {
  throw Unavailable(
      "this build found no headers of CUDA and cuDNN 9.8 or later: install them, or run "
      "`tools/environment tools/environments/cudnn.yml`, and build again");
}

}  // namespace convcheck
