#include "dispatch/rules/torch_conv.h"

#include <algorithm>

#include "core/checked.h"

namespace convcheck::dispatch::torch {
namespace {

using enum ConvBackend;

constexpr int64_t kLargeBatch = 16;
constexpr int64_t kLargestSmallInput = 20480;
constexpr int64_t kLargestNnpackKernel = 16;

bool AnyIsNotOne(const Dims& values) { return std::ranges::count(values, 1) < std::ssize(values); }
bool HasNoSamples(const ConvCall& call) {
  return call.input.sizes[0] == 0 || call.input.sizes[1] == 0;
}

int64_t Extent(const ConvCall& call, size_t axis) {
  return (call.weight.sizes[2 + axis] - 1) * call.dilation[axis] + 1;
}

bool IsRejected(const ConvCall& call) {
  const Dims& x = call.input.sizes;
  const Dims& w = call.weight.sizes;
  if (w[0] < call.groups || w[0] % call.groups != 0) return true;
  if (x[1] != (call.transposed ? w[0] : w[1] * call.groups)) return true;
  for (size_t axis = 0; axis < call.stride.size(); ++axis) {
    if (call.stride[axis] < 1 ||
        std::min({call.padding[axis], call.output_padding[axis], call.dilation[axis]}) < 0 ||
        (x[2 + axis] == 0 && !HasNoSamples(call)) ||
        (!call.transposed && Extent(call, axis) > x[2 + axis] + 2 * call.padding[axis])) {
      return true;
    }
  }
  return false;
}

Tensor WithHeight(Tensor tensor) {
  tensor.strides.insert(tensor.strides.begin() + 2, tensor.sizes[2] * tensor.strides[2]);
  tensor.sizes.insert(tensor.sizes.begin() + 2, 1);
  return tensor;
}

ConvCall LiftedTo2d(ConvCall call) {
  call.input = WithHeight(Contiguous(call.input, Layout::kChannelsFirst));
  call.weight = WithHeight(call.weight);
  for (Dims* ones : {&call.stride, &call.dilation}) ones->insert(ones->begin(), 1);
  for (Dims* zeros : {&call.padding, &call.output_padding}) zeros->insert(zeros->begin(), 0);
  return call;
}

// Whether oneDNN is used, and why.
std::pair<bool, std::string_view> AskOnednn(const ConvCall& call) {
  if (!call.mkldnn_enabled) return {false, "oneDNN is switched off"};
  for (size_t axis = 0; call.transposed && axis < call.stride.size(); ++axis) {
    if (call.output_padding[axis] < call.stride[axis]) continue;
    return {false, "the output padding reaches the stride"};
  }
  if (call.is_opaque) return {true, "the input is opaque"};
  if (SizeOf(call.dtype) == 2 && call.cpu_has_dtype) return {true, "the CPU has the 16-bit type"};
  if (call.dtype != DType::kF32) return {false, "oneDNN lacks the type on this CPU"};

  const Dims& x = call.input.sizes;
  const auto [least, most] = std::minmax(call.weight.sizes.back(), call.weight.sizes.end()[-2]);
  if (most == 1 && !AnyIsNotOne(call.stride) && !AnyIsNotOne(call.dilation) && x[0] < kLargeBatch &&
      call.threads == 1) {
    return {false, "a plain 1x1 kernel on one thread, with n under 16"};
  }
  if (call.groups == 1 && least <= 3 && x[0] == 1 && x[1] * x[2] * x[3] <= kLargestSmallInput) {
    return {false, "one small sample in one group, with a kernel of at most 3 along H or W"};
  }
  return {true, "f32, and large enough to gain from oneDNN"};
}

ConvBackend NativeBackend(const ConvCall& call) {
  const bool is_3d = call.stride.size() == 3;
  if (call.transposed) return is_3d ? kSlowTranspose3d : kSlowTranspose2d;
  if (AnyIsNotOne(call.dilation)) return is_3d ? kSlowDilated3d : kSlowDilated2d;
  if (is_3d) return kSlow3d;
  bool suits_nnpack =
      call.nnpack_enabled && call.dtype == DType::kF32 && call.input.sizes[0] >= kLargeBatch;
  for (size_t axis = 0; axis < call.stride.size(); ++axis) {
    const int64_t kernel = call.weight.sizes[2 + axis];
    suits_nnpack = suits_nnpack && kernel <= kLargestNnpackKernel && call.padding[axis] < kernel;
  }
  return suits_nnpack ? kNnpackSpatial : kSlow2d;
}

Layout FormatFor(const ConvCall& call, ConvBackend backend) {
  const bool may = IsOnednn(backend) ? !call.is_opaque && call.dtype != DType::kF64
                                     : backend <= kSlowTranspose2d;
  return Format(may && ((!call.is_opaque && SuggestsChannelsLast(call.input)) ||
                        SuggestsChannelsLast(call.weight)));
}

Dims OutputSizes(const ConvCall& call) {
  const Dims& x = call.input.sizes;
  const Dims& w = call.weight.sizes;
  Dims sizes = {x[0], x[1] == 0 ? 0 : call.transposed ? w[1] * call.groups : w[0]};
  for (size_t axis = 0; axis < call.stride.size(); ++axis) {
    const int64_t reach = Extent(call, axis) - 2 * call.padding[axis];
    sizes.push_back(call.transposed
                        ? (x[2 + axis] - 1) * call.stride[axis] + reach + call.output_padding[axis]
                        : FloorDiv(x[2 + axis] - reach, call.stride[axis]) + 1);
  }
  return sizes;
}

// The native kernels take one group at a time, and each such call and the concatenation of their
// results choose a format again. A group may be too thin to show channels-last.
bool GroupsStayChannelsLast(const ConvCall& call, Dims output_sizes) {
  const auto group_suggests = [&](const Tensor& whole, size_t axis) {
    Tensor part = Contiguous(whole, Layout::kChannelsLast);
    const Layout format = Format(SuggestsChannelsLast(part));
    part.sizes[axis] /= call.groups;
    return SuggestsChannelsLast(Contiguous(part, format));
  };
  output_sizes[1] /= call.groups;
  return (group_suggests(call.input, 1) || group_suggests(call.weight, 0)) &&
         SuggestsChannelsLast(Empty(output_sizes, Layout::kChannelsLast));
}

ConvChoice Choose(const ConvCall& call) {
  ConvChoice choice{.backend = call.is_opaque ? kMkldnnEmpty : kEmpty,
                    .reason = "the input is empty"};
  if (!HasNoSamples(call)) {
    const auto [uses_onednn, reason] = AskOnednn(call);
    const ConvBackend onednn = call.transposed ? kMkldnnTranspose : kMkldnn;
    choice = {.backend = uses_onednn ? onednn : NativeBackend(call), .reason = reason};
  }
  choice.format = FormatFor(call, choice.backend);
  const Dims sizes = OutputSizes(call);
  const bool by_groups = !IsOnednn(choice.backend) && call.groups > 1 && !call.is_opaque;
  choice.output = Empty(sizes, Format(choice.format == Layout::kChannelsLast &&
                                      (!by_groups || GroupsStayChannelsLast(call, sizes))));
  return choice;
}

}  // namespace

std::optional<ConvChoice> ChooseConv(const ConvCall& call) {
  if (IsRejected(call)) return std::nullopt;
  if (call.stride.size() > 1 || call.is_opaque) return Choose(call);
  ConvChoice choice = Choose(LiftedTo2d(call));
  for (Dims* dims : {&choice.output.sizes, &choice.output.strides}) dims->erase(dims->begin() + 2);
  return choice;
}

}  // namespace convcheck::dispatch::torch
