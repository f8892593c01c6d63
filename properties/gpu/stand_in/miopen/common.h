// What the parts of the stand-in for MIOpen share. They keep the limits that its header states.
#pragma once

#include <array>
#include <set>
#include <string>

#include "device/miopen/declarations.h"
#include "properties/gpu/stand_in/operators.h"

// NOLINTBEGIN(readability-identifier-naming)
struct miopenHandle {
  std::set<std::string> found;  // the cases that Find has seen
};
struct miopenTensorDescriptor : convcheck::TensorSpec {};
// NOLINTEND(readability-identifier-naming)

namespace convcheck::stand_in {

using Tensor = miopenTensorDescriptor_t;

inline miopenStatus_t Call(const std::function<void()>& call) {
  constexpr std::array kStatuses = {miopenStatusSuccess, miopenStatusBadParm,
                                    miopenStatusNotImplemented, miopenStatusUnknownError,
                                    miopenStatusUnknownError};
  return kStatuses.at(static_cast<size_t>(Attempt(call)));
}

template <typename Descriptor>
miopenStatus_t New(Descriptor** descriptor) {
  return Call([&] { *descriptor = new Descriptor(); });
}

template <typename Descriptor>
miopenStatus_t Delete(Descriptor* descriptor) {
  delete descriptor;
  return miopenStatusSuccess;
}

inline void RequireOneAndZero(const void* alpha, const void* beta) {
  Require(*static_cast<const float*>(alpha) == 1 && *static_cast<const float*>(beta) == 0);
}

}  // namespace convcheck::stand_in
