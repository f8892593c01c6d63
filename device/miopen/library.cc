#include "device/miopen/library.h"

#include <fmt/format.h>

#include "device/gpu/library_problem.h"
#include "device/gpu/library_search.h"

namespace convcheck::miopen {
namespace {

miopenDataType_t DataType(DType dtype) {
  if (dtype == DType::kF32) return miopenFloat;
  if (dtype == DType::kF16) return miopenHalf;
  if (dtype == DType::kBF16) return miopenBFloat16;
  throw Unsupported(fmt::format("dtype={}", Name(dtype)));
}

}  // namespace

Library::Library(const std::string& path)
    : VendorLibrary(gpu::LoadFirst(path, {"libMIOpen.so.1", gpu::RocmPath("libMIOpen.so.1")},
                                   "MIOpen", "install ROCm, or name it with miopen:lib=PATH")) {}

void Library::Fail(const char* call, int status) const {
  const std::string message = fmt::format(
      "{}: {}", call, miopenGetErrorString.unchecked(static_cast<miopenStatus_t>(status)));
  switch (status) {
    case miopenStatusNotImplemented:
    case miopenStatusUnsupportedOp:
      throw Unsupported(message);
    case miopenStatusBadParm:
    case miopenStatusInvalidValue:
      throw gpu::Rejected(message);
    default:
      throw std::runtime_error(message);
  }
}

std::string Library::Version() const {
  size_t major = 0;
  size_t minor = 0;
  size_t patch = 0;
  miopenGetVersion(&major, &minor, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

TensorDescriptor DescribeTensor(const Library& library, const Case& problem, Role role) {
  const TensorSpec spec = gpu::LibrarySpec(problem, role);
  auto tensor =
      gpu::Create(library.miopenCreateTensorDescriptor, library.miopenDestroyTensorDescriptor);
  library.miopenSetTensorDescriptor(
      tensor.get(), DataType(spec.dtype), static_cast<int>(spec.shape.size()),
      gpu::ToInts(spec.shape).data(), gpu::ToInts(spec.strides).data());
  return tensor;
}

}  // namespace convcheck::miopen
