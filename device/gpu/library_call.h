// Calls into a vendor's C library, loaded at run time, that throw where they fail.
//
//   struct Library : gpu::VendorLibrary {
//     CONVCHECK_LIBRARY_CALL(cudnnCreate);
//   };
//   library.cudnnCreate(&handle);
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "core/backend.h"
#include "device/dynamic_library.h"

namespace convcheck::gpu {

// The library calls the arguments invalid. While implementations are listed that is a refusal, like
// Unsupported; from one that was listed it is the verdict `error`.
struct Rejected : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline bool IsRefusal(const std::exception& error) {
  return dynamic_cast<const Unsupported*>(&error) != nullptr ||
         dynamic_cast<const Rejected*>(&error) != nullptr;
}

class VendorLibrary {
 public:
  explicit VendorLibrary(DynamicLibrary library) : library_(std::move(library)) {}
  VendorLibrary(const VendorLibrary&) = delete;  // its calls point to it
  VendorLibrary& operator=(const VendorLibrary&) = delete;
  virtual ~VendorLibrary() = default;

  const DynamicLibrary& Symbols() const { return library_; }

  // Throws Unsupported, Rejected or std::runtime_error for a status other than 0.
  [[noreturn]] virtual void Fail(const char* call, int status) const = 0;

 private:
  DynamicLibrary library_;
};

template <typename Signature>
class LibraryCall;

template <typename Status, typename... Arguments>
class LibraryCall<Status(Arguments...)> {
 public:
  LibraryCall(const VendorLibrary& library, const char* name) : library_(library), name_(name) {
    library.Symbols().Bind(name, unchecked);
  }

  void operator()(Arguments... arguments) const {
    const int status = static_cast<int>(unchecked(arguments...));
    if (status != 0) library_.Fail(name_, status);
  }

  Status (*unchecked)(Arguments...) = nullptr;

 private:
  const VendorLibrary& library_;
  const char* name_;
};

// A member with the name and the type of a declared C function, so that the two cannot disagree.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define CONVCHECK_LIBRARY_CALL(name) \
  gpu::LibraryCall<decltype(::name)> name { *this, #name }
// NOLINTEND(bugprone-macro-parentheses)

// Shares a C handle such as cudnnTensorDescriptor_t.
template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <typename Status, typename Handle>
Owned<Handle> Create(const LibraryCall<Status(Handle*)>& create,
                     const LibraryCall<Status(Handle)>& destroy) {
  Handle handle = nullptr;
  create(&handle);
  return Owned<Handle>(handle, destroy.unchecked);
}

// For the library's own handle, without which the backend is Unavailable.
template <typename Status, typename Handle>
Owned<Handle> CreateHandle(const LibraryCall<Status(Handle*)>& create,
                           const LibraryCall<Status(Handle)>& destroy) {
  try {
    return Create(create, destroy);
  } catch (const std::runtime_error& error) {
    throw Unavailable(std::string("the library cannot use this GPU: ") + error.what());
  }
}

}  // namespace convcheck::gpu
