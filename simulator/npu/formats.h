// The blocked formats of GM, and the host's conversions to and from them. Offsets are in elements.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/checked.h"
#include "core/tensor.h"

namespace convcheck::npu {

// NDC1HWC0, which is NC1HWC0 where the depth is 1.
struct ImageFormat {
  DType dtype = DType::kF16;
  int64_t lanes = 16;  // C0
  int64_t n = 1;
  int64_t channels = 1;
  int64_t depth = 1;
  int64_t pixels = 1;  // H * W

  int64_t Blocks() const { return CeilDiv(channels, lanes); }  // C1
  int64_t Offset(int64_t image, int64_t channel, int64_t d, int64_t pixel) const {
    return (((image * depth + d) * Blocks() + channel / lanes) * pixels + pixel) * lanes +
           channel % lanes;
  }
  int64_t Bytes() const;
};

// FRACTAL_Z_3D, which is FRACTAL_Z where the kernel's depth is 1. Small groups are merged into
// block-diagonal packed groups, so that each packed group starts on a whole block.
struct WeightFormat {
  DType dtype = DType::kF16;
  int64_t lanes = 16;  // C0
  int64_t groups = 1;
  int64_t group_in = 1;  // channels of one group
  int64_t group_out = 1;
  int64_t depth = 1;
  int64_t taps = 1;  // kH * kW

  // Set by WithGroupPacking.
  int64_t merged = 1;  // groups in a packed group
  int64_t packed_groups = 1;
  int64_t in_blocks = 1;  // of a packed group
  int64_t padded_out = 16;

  // `out` and `in` count within the group.
  int64_t Offset(int64_t group, int64_t out, int64_t in, int64_t z, int64_t tap) const;
  int64_t Bytes() const;

  // The real channels of a packed group; the last may have fewer.
  int64_t InChannelsOf(int64_t packed_group) const;
  int64_t OutChannelsOf(int64_t packed_group) const;
};

// Output channels are packed and padded to a multiple of `out_unit`.
WeightFormat WithGroupPacking(WeightFormat format, int64_t out_unit = 16);

// Packing leaves padding lanes alone, so `packed` must start as zeros. Elements are converted where
// the types differ.
void PackImage(const ImageFormat& format, const TensorView& tensor, std::byte* packed);
void UnpackImage(const ImageFormat& format, const std::byte* packed, const TensorView& tensor);

// `tensor` is (groups * group_out, group_in, kernel). With `adjoint` it is (groups * group_in,
// group_out, kernel) and its taps are reversed: the weights as the data gradient uses them.
void PackWeights(const WeightFormat& format, const TensorView& tensor, bool adjoint,
                 std::byte* packed);
void UnpackWeights(const WeightFormat& format, const std::byte* packed, const TensorView& tensor);

}  // namespace convcheck::npu
