// How PyTorch 2.14 on an x86 CPU chooses the backend and the memory format of a convolution.
#pragma once

#include <optional>
#include <string_view>

#include "dispatch/rules/torch_tensor.h"

namespace convcheck::dispatch::torch {

// The arguments of torch.convolution, which need not be valid, and the settings that matter.
struct ConvCall {
  DType dtype = DType::kF32;
  Tensor input;  // an opaque one has no strides
  bool is_opaque = false;
  Tensor weight;
  Dims stride;
  Dims padding;
  Dims dilation;
  Dims output_padding;
  bool transposed = false;
  int64_t groups = 1;

  int64_t threads = 1;
  bool mkldnn_enabled = true;
  bool nnpack_enabled = true;
  bool cpu_has_dtype = false;  // for bf16 and f16
};

enum class ConvBackend : uint8_t {
  kMkldnn,
  kMkldnnTranspose,
  kSlow2d,
  kSlowDilated2d,
  kSlowTranspose2d,
  kSlow3d,
  kSlowDilated3d,
  kSlowTranspose3d,
  kNnpackSpatial,
  kEmpty,
  kMkldnnEmpty,
};
constexpr auto Spellings(ConvBackend) {
  return Spelled("Mkldnn", "MkldnnTranspose", "Slow2d", "SlowDilated2d", "SlowTranspose2d",
                 "Slow3d", "SlowDilated3d", "SlowTranspose3d", "NnpackSpatial", "Empty",
                 "MkldnnEmpty");
}

constexpr bool IsOnednn(ConvBackend backend) { return backend <= ConvBackend::kMkldnnTranspose; }

struct ConvChoice {
  ConvBackend backend = ConvBackend::kEmpty;
  std::string_view reason;  // for oneDNN or against it
  Layout format = Layout::kChannelsFirst;
  Tensor output;  // as if it were dense
};

// Empty if PyTorch rejects the arguments before it chooses.
std::optional<ConvChoice> ChooseConv(const ConvCall& call);

}  // namespace convcheck::dispatch::torch
