// Dropout. cuDNN's mask is opaque, so it is read off a forward pass over ones with the same seed.

#include "device/cudnn/descriptors.h"
#include "device/cudnn/routines.h"

namespace convcheck::cudnn {
namespace {

// The generator and the mask of one run.
class Dropout {
 public:
  Dropout(const Context& context, const Case& problem, gpu::DeviceBuffers& buffers)
      : library_(context.library),
        handle_(context.handle),
        problem_(problem),
        x_(DescribeTensor(library_, problem, Role::kX)),
        y_(DescribeTensor(library_, problem, Role::kY)),
        dropout_(gpu::Create(library_.cudnnCreateDropoutDescriptor,
                             library_.cudnnDestroyDropoutDescriptor)) {
    size_t bytes = 0;
    library_.cudnnDropoutGetStatesSize(handle_, &bytes);
    states_ = buffers.Allocate("states", static_cast<int64_t>(bytes), gpu::kDeviceAlignment);
    library_.cudnnDropoutGetReserveSpaceSize(x_.get(), &bytes);
    reserve_ =
        buffers.Allocate("reserve space", static_cast<int64_t>(bytes), gpu::kDeviceAlignment);
  }

  // Each forward pass advances the generator; this starts it again.
  void Seed() const {
    library_.cudnnSetDropoutDescriptor(dropout_.get(), handle_, static_cast<float>(problem_.p),
                                       states_.data(), states_.size(), problem_.seed);
  }

  void Forward(const void* x, void* y) const {
    library_.cudnnDropoutForward(handle_, dropout_.get(), x_.get(), x, y_.get(), y, reserve_.data(),
                                 reserve_.size());
  }

  void Backward(const void* dy, void* dx) const {
    library_.cudnnDropoutBackward(handle_, dropout_.get(), y_.get(), dy, x_.get(), dx,
                                  reserve_.data(), reserve_.size());
  }

 private:
  const Library& library_;
  cudnnHandle_t handle_;
  const Case& problem_;
  TensorDescriptor x_;
  TensorDescriptor y_;
  gpu::Owned<cudnnDropoutDescriptor_t> dropout_;
  std::span<std::byte> states_;
  std::span<std::byte> reserve_;
};

// Leaves the same mask in the reserve space. Gaps in the device's mask keep their poison.
void RecoverMask(const Dropout& dropout, const gpu::Device& device, const Case& problem,
                 gpu::DeviceBuffers& buffers) {
  const auto on_host = [&](Role role, std::vector<std::byte>& bytes) {
    bytes.resize(SpanInBytes(SpecOf(problem, role)));
    return TensorView{.spec = SpecOf(problem, role), .data = bytes.data()};
  };
  std::vector<std::byte> bytes;
  Store(Values(CountOf(problem, Role::kX), 1), on_host(Role::kX, bytes));
  std::byte* ones = gpu::AllocateLike(problem, Role::kX, buffers);
  std::byte* scaled = gpu::AllocateLike(problem, Role::kY, buffers);
  device.Upload(ones, bytes);
  dropout.Seed();
  dropout.Forward(ones, scaled);

  const TensorView y = on_host(Role::kY, bytes);
  device.Download(bytes, scaled);
  Values kept = Load(y);
  for (double& value : kept) value = value != 0 ? 1 : 0;

  std::byte* device_mask = buffers.Tensor(Role::kMask).data;
  const TensorView mask = on_host(Role::kMask, bytes);
  device.Download(bytes, device_mask);
  Store(kept, mask);
  device.Upload(device_mask, bytes);
}

void Run(const Context& context, const gpu::Device& device, const Case& problem,
         gpu::DeviceBuffers& buffers) {
  const Dropout dropout(context, problem, buffers);
  RecoverMask(dropout, device, problem, buffers);
  if (problem.dir == Direction::kForward) {
    const void* x = buffers.Tensor(Role::kX).data;
    void* y = buffers.Tensor(Role::kY).data;
    dropout.Seed();
    buffers.Compute([&] { dropout.Forward(x, y); });
  } else {
    const void* dy = buffers.Tensor(Role::kDy).data;
    void* dx = buffers.Tensor(Role::kDx).data;
    buffers.Compute([&] { dropout.Backward(dy, dx); });
  }
}

}  // namespace

gpu::Routines Dropouts(const Context& context, const gpu::Device& device, const Case& problem) {
  Numerics numerics = gpu::LibraryNumerics(problem);
  // The call takes p as a float, for f64 too.
  numerics.accumulator = DType::kF32;
  return {{.name = "dropout",
           .numerics = numerics,
           .run = [context, &device, problem](gpu::DeviceBuffers& buffers) {
             Run(context, device, problem, buffers);
           }}};
}

}  // namespace convcheck::cudnn
