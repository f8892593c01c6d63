#include "device/kernels/compiler.h"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

#include "device/gpu/library_search.h"

namespace convcheck {

std::span<const EmbeddedFile> KernelSourceFiles();

namespace kernels {
namespace {

DynamicLibrary LoadCompiler(gpu::Vendor vendor, const std::string& path) {
  if (vendor == gpu::Vendor::kAmd) {
    return gpu::LoadFirst(
        path, {"libhiprtc.so", "libhiprtc.so.7", "libhiprtc.so.6", gpu::RocmPath("libhiprtc.so")},
        "hiprtc",
        "install ROCm or tools/environments/rocm.yml, and name the library with rtc=PATH");
  }
  const char* home = std::getenv("CUDA_HOME");
  const std::string toolkit = home != nullptr ? home : "/usr/local/cuda";
  return gpu::LoadFirst(
      path, {"libnvrtc.so.13", "libnvrtc.so.12", toolkit + "/lib64/libnvrtc.so"}, "NVRTC",
      "install the CUDA toolkit or tools/environments/nvrtc.yml, and name the library with "
      "rtc=PATH");
}

std::string_view NameOf(gpu::Vendor vendor) {
  return vendor == gpu::Vendor::kAmd ? "hiprtc" : "NVRTC";
}

}  // namespace

// The two libraries differ only in their prefix and in what they call the result. 0 is success.
struct Compiler::Api {
  Api(gpu::Vendor vendor, const std::string& path) : library(LoadCompiler(vendor, path)) {
    const bool amd = vendor == gpu::Vendor::kAmd;
    const auto bind = [&](const char* name, auto& function) {
      library.Bind(fmt::format("{}{}", amd ? "hiprtc" : "nvrtc", name).c_str(), function);
    };
    bind("Version", version);
    bind("GetErrorString", error_text);
    bind("CreateProgram", create);
    bind("DestroyProgram", destroy);
    bind("AddNameExpression", add_name);
    bind("CompileProgram", compile);
    bind("GetLoweredName", symbol);
    bind("GetProgramLogSize", log_size);
    bind("GetProgramLog", log);
    bind(amd ? "GetCodeSize" : "GetCUBINSize", image_size);
    bind(amd ? "GetCode" : "GetCUBIN", image);
  }

  DynamicLibrary library;
  int (*version)(int* major, int* minor) = nullptr;
  const char* (*error_text)(int status) = nullptr;
  int (*create)(void** program, const char* text, const char* name, int header_count,
                const char** headers, const char** header_names) = nullptr;
  int (*destroy)(void** program) = nullptr;
  int (*add_name)(void* program, const char* expression) = nullptr;
  int (*compile)(void* program, int option_count, const char** options) = nullptr;
  int (*symbol)(void* program, const char* expression, const char** symbol) = nullptr;
  int (*log_size)(void* program, size_t* bytes) = nullptr;
  int (*log)(void* program, char* text) = nullptr;
  int (*image_size)(void* program, size_t* bytes) = nullptr;
  int (*image)(void* program, char* image) = nullptr;
};

Program ProgramOf(std::vector<std::string> kernels) {
  Program program = {.headers = KernelSourceFiles(), .kernels = std::move(kernels)};
  for (const EmbeddedFile& file : program.headers) {
    if (file.name.ends_with(".cu")) program.text += fmt::format("#include \"{}\"\n", file.name);
  }
  program.text += "using namespace convcheck::kernels;\n";
  return program;
}

Compiler::Compiler(gpu::Vendor vendor, const std::string& path)
    : vendor_(vendor), api_(std::make_shared<Api>(vendor, path)) {}

std::string Compiler::Description() const {
  int major = 0;
  int minor = 0;
  api_->version(&major, &minor);
  return fmt::format("{} {}.{}", NameOf(vendor_), major, minor);
}

std::string Compiler::Log(void* handle) const {
  size_t bytes = 0;
  if (handle == nullptr || api_->log_size(handle, &bytes) != 0) return "";
  std::vector<char> text(bytes + 1);
  api_->log(handle, text.data());
  return text.data();
}

Compiled Compiler::Compile(const Program& program, const std::string& architecture) const {
  void* handle = nullptr;
  const auto destroy = [this](void** created) {
    if (*created != nullptr) api_->destroy(created);
  };
  const std::unique_ptr<void*, decltype(destroy)> owner(&handle, destroy);
  const auto check = [&](int status) {
    if (status == 0) return;
    throw std::runtime_error(fmt::format("{} could not compile for {}: {}\n{}", NameOf(vendor_),
                                         architecture, api_->error_text(status), Log(handle)));
  };

  std::vector<std::string> terminated;
  terminated.reserve(2 * program.headers.size());
  std::vector<const char*> texts;
  std::vector<const char*> names;
  for (const EmbeddedFile& header : program.headers) {
    texts.push_back(terminated.emplace_back(header.text).c_str());
    names.push_back(terminated.emplace_back(header.name).c_str());
  }
  check(api_->create(&handle, program.text.c_str(), "program.cu", static_cast<int>(texts.size()),
                     texts.data(), names.data()));
  for (const std::string& kernel : program.kernels) check(api_->add_name(handle, kernel.c_str()));

  const bool amd = vendor_ == gpu::Vendor::kAmd;
  const std::string target = (amd ? "--offload-arch=" : "--gpu-architecture=") + architecture;
  std::vector<const char*> options = {target.c_str(), "-std=c++17"};
  check(api_->compile(handle, static_cast<int>(options.size()), options.data()));

  Compiled compiled;
  size_t bytes = 0;
  check(api_->image_size(handle, &bytes));
  compiled.image.resize(bytes);
  check(api_->image(handle, compiled.image.data()));
  for (const std::string& kernel : program.kernels) {
    const char* symbol = nullptr;
    check(api_->symbol(handle, kernel.c_str(), &symbol));
    compiled.symbols.emplace_back(symbol);
  }
  return compiled;
}

}  // namespace kernels
}  // namespace convcheck
