// The backend `plugin`: a user's shared library with the interface of include/convcheck/plugin.h.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/backend.h"
#include "device/dynamic_library.h"
#include "device/plugin/contract.h"

namespace convcheck {

// Options: lib and, if the plugin is threaded, threads.
std::unique_ptr<Backend> MakePluginBackend(const BackendSpec& spec);

namespace plugin {

// The absolute path of the file that an option names. Throws InputError if there is none.
std::string FileOption(const BackendSpec& spec, const std::string& key);

// Backends that run a plugin elsewhere than on the host derive from this.
class PluginBackend : public Backend {
 public:
  // `key` is the option that the library came from, for messages. Throws InputError.
  PluginBackend(BackendSpec spec, const std::string& key, const std::string& path);

  BackendInfo Describe() override { return info_; }
  std::vector<Implementation> Implementations(const Case& problem) override;

 protected:
  // `kernel` calls convcheck_run.
  virtual Implementation Implement(std::string name, const convcheck_contract& contract,
                                   const Case& problem, Kernel kernel);

  const DynamicLibrary& Library() const { return library_; }

 private:
  DynamicLibrary library_;
  decltype(&convcheck_supports) supports_ = nullptr;
  decltype(&convcheck_run) run_ = nullptr;
  BackendInfo info_;
  std::vector<std::string> names_;
  int32_t threads_ = 1;
};

}  // namespace plugin
}  // namespace convcheck
