// The stand-in for MIOpen: pooling and LRN.

#include <algorithm>

#include "core/checked.h"
#include "properties/gpu/stand_in/miopen/common.h"

using namespace convcheck;
using namespace convcheck::stand_in;

// NOLINTBEGIN(readability-identifier-naming)
struct miopenPoolingDescriptor {
  PoolMode mode = PoolMode::kMax;
  Window window;
  int index_bytes = 1;
  bool window_indices = true;
};
struct miopenLRNDescriptor : Lrn {};
// NOLINTEND(readability-identifier-naming)

namespace {

void RequirePlain(const TensorSpec& x, const TensorSpec& y) {
  for (const TensorSpec& spec : {x, y}) {
    Require(spec.dtype != DType::kBF16 &&
            spec.strides == DenseStrides(spec.shape, Layout::kChannelsFirst));
  }
}

size_t IndexBytes(miopenPoolingDescriptor_t pooling, const TensorSpec& y) {
  return pooling->mode == PoolMode::kMax ? CheckedProduct(y.shape) * pooling->index_bytes : 0;
}

size_t ScaleBytes(const TensorSpec& y) { return CheckedProduct(y.shape) * sizeof(float); }

// A training pass leaves zeros in the workspace where the real one leaves what the gradient needs.
void RequireTrained(const void* workspace, size_t bytes) {
  if (bytes == 0) return;
  const std::byte* memory = Resolve(workspace, static_cast<int64_t>(bytes));
  Require(
      std::all_of(memory, memory + bytes, [](std::byte value) { return value == std::byte{0}; }));
}

Case LrnCase(miopenLRNDescriptor_t lrn, Tensor x, Tensor y) {
  RequirePlain(*x, *y);
  Require(x->shape.size() == 4 && lrn->shift != 0);
  Case problem = ElementwiseCase(Op::kLrn, *x, *y);
  problem.lrn = *lrn;
  return problem;
}

}  // namespace

extern "C" {

miopenStatus_t miopenCreatePoolingDescriptor(miopenPoolingDescriptor_t* pooling) {
  return New(pooling);
}
miopenStatus_t miopenDestroyPoolingDescriptor(miopenPoolingDescriptor_t pooling) {
  return Delete(pooling);
}
miopenStatus_t miopenCreateLRNDescriptor(miopenLRNDescriptor_t* lrn) { return New(lrn); }
miopenStatus_t miopenDestroyLRNDescriptor(miopenLRNDescriptor_t lrn) { return Delete(lrn); }

miopenStatus_t miopenSetNdPoolingDescriptor(miopenPoolingDescriptor_t pooling,
                                            miopenPoolingMode_t mode, int axes, const int* kernel,
                                            const int* pad, const int* stride) {
  constexpr std::array kModes = {PoolMode::kMax, PoolMode::kAverageNoPad, PoolMode::kAverage};
  // It resets the index's type and mode.
  *pooling = {.mode = kModes.at(mode),
              .window = {.kernel = {kernel, kernel + axes},
                         .stride = {stride, stride + axes},
                         .dilation = Dims(axes, 1),
                         .pad = {pad, pad + axes},
                         .pad_end = {pad, pad + axes}}};
  return miopenStatusSuccess;
}

miopenStatus_t miopenSetPoolingIndexType(miopenPoolingDescriptor_t pooling,
                                         miopenIndexType_t type) {
  return Call([&] { pooling->index_bytes = 1 << type; });
}

miopenStatus_t miopenSetPoolingWorkSpaceIndexMode(miopenPoolingDescriptor_t pooling,
                                                  miopenPoolingWorkspaceIndexMode_t mode) {
  return Call([&] { pooling->window_indices = mode == miopenPoolingWorkspaceIndexMask; });
}

miopenStatus_t miopenPoolingGetWorkSpaceSizeV2(miopenPoolingDescriptor_t pooling, Tensor y,
                                               size_t* bytes) {
  return Call([&] { *bytes = IndexBytes(pooling, *y); });
}

miopenStatus_t miopenPoolingForward(miopenHandle_t, miopenPoolingDescriptor_t pooling,
                                    const void* alpha, Tensor x, const void* x_data,
                                    const void* beta, Tensor y, void* y_data, bool for_backward,
                                    void* workspace, size_t bytes) {
  return Call([&] {
    RequireOneAndZero(alpha, beta);
    RequirePlain(*x, *y);
    const Case problem = PoolingCase(pooling->mode, pooling->window, *x, *y);
    if (for_backward && pooling->mode == PoolMode::kMax) {
      const auto indexed = PerAxis(problem, pooling->window_indices ? &Axis::kernel : &Axis::in);
      Require(pooling->index_bytes > 1 || CheckedProduct(indexed) < UINT8_MAX);
      RequireSupport(!pooling->window_indices || problem.axes.size() == 2);
      UseWorkspace(workspace, bytes, IndexBytes(pooling, *y));
    }
    Forward(problem, {*x, x_data}, {*y, y_data});
  });
}

miopenStatus_t miopenPoolingBackward(miopenHandle_t, miopenPoolingDescriptor_t pooling,
                                     const void* alpha, Tensor y, const void* y_data, Tensor dy,
                                     const void* dy_data, Tensor x, const void* x_data,
                                     const void* beta, Tensor dx, void* dx_data, void* workspace) {
  return Call([&] {
    RequireOneAndZero(alpha, beta);
    RequireTrained(workspace, IndexBytes(pooling, *y));
    Backward(PoolingCase(pooling->mode, pooling->window, *x, *y), {*x, x_data}, {*y, y_data},
             {*dy, dy_data}, {*dx, dx_data});
  });
}

miopenStatus_t miopenSetLRNDescriptor(miopenLRNDescriptor_t lrn, miopenLRNMode_t mode,
                                      unsigned size, double alpha, double beta, double shift) {
  *lrn = {{mode == miopenLRNCrossChannel ? LrnMode::kAcross : LrnMode::kWithin, size, alpha, beta,
           shift}};
  return miopenStatusSuccess;
}

miopenStatus_t miopenLRNGetWorkSpaceSize(Tensor y, size_t* bytes) {
  return Call([&] { *bytes = ScaleBytes(*y); });
}

miopenStatus_t miopenLRNForward(miopenHandle_t, miopenLRNDescriptor_t lrn, const void* alpha,
                                Tensor x, const void* x_data, const void* beta, Tensor y,
                                void* y_data, bool for_backward, void* workspace) {
  return Call([&] {
    RequireOneAndZero(alpha, beta);
    if (for_backward) UseWorkspace(workspace, ScaleBytes(*y), ScaleBytes(*y));
    Forward(LrnCase(lrn, x, y), {*x, x_data}, {*y, y_data});
  });
}

miopenStatus_t miopenLRNBackward(miopenHandle_t, miopenLRNDescriptor_t lrn, const void* alpha,
                                 Tensor y, const void* y_data, Tensor dy, const void* dy_data,
                                 Tensor x, const void* x_data, const void* beta, Tensor dx,
                                 void* dx_data, const void* workspace) {
  return Call([&] {
    RequireOneAndZero(alpha, beta);
    RequireTrained(workspace, ScaleBytes(*y));
    Backward(LrnCase(lrn, x, y), {*x, x_data}, {*y, y_data}, {*dy, dy_data}, {*dx, dx_data});
  });
}

}  // extern "C"
