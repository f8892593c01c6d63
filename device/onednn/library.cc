#include "device/onednn/library.h"

#include <fmt/format.h>

#include "core/backend.h"

namespace convcheck::onednn {

Library LoadLibrary(const std::string& path) {
  Library library{.file = DynamicLibrary(path)};
  decltype(&dnnl_version) version = nullptr;
  library.file.Bind("dnnl_version", version);
  library.version = *version();
  if (library.version.major != 3) {
    throw Unavailable(fmt::format("{} is oneDNN {}.{}, and convcheck needs 3.x", path,
                                  library.version.major, library.version.minor));
  }
#define CONVCHECK_BIND(name) library.file.Bind("dnnl_" #name, library.api.name);
  CONVCHECK_ONEDNN_FUNCTIONS(CONVCHECK_BIND)
#undef CONVCHECK_BIND
  const Api& api = library.api;
  library.engine = Create(library, "creating a CPU engine", api.engine_create, api.engine_destroy,
                          dnnl_cpu, size_t{0});
  library.stream = Create(library, "creating a stream", api.stream_create, api.stream_destroy,
                          library.engine.get(), unsigned{dnnl_stream_default_flags});
  return library;
}

void RequireSuccess(const Library& library, dnnl_status_t status, std::string_view doing) {
  if (status == dnnl_success) return;
  throw std::runtime_error(fmt::format("{} returned {}", doing, library.api.status2str(status)));
}

}  // namespace convcheck::onednn
