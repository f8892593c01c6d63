#include "device/dynamic_library.h"

#include <dlfcn.h>

#include "core/backend.h"

namespace convcheck {

DynamicLibrary::DynamicLibrary(const std::string& path) : path_(path) {
  // Vendor libraries start threads that outlive their last call, so their code stays mapped.
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) throw Unavailable(dlerror());
  handle_.reset(handle, dlclose);
}

void* DynamicLibrary::Find(const char* symbol) const { return dlsym(handle_.get(), symbol); }

void* DynamicLibrary::Require(const char* symbol) const {
  void* address = Find(symbol);
  if (address == nullptr) throw Unavailable(path_ + " has no symbol " + symbol);
  return address;
}

}  // namespace convcheck
