#include "simulator/npu/formats.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

namespace convcheck::npu {
namespace {

// Where a tensor's elements lie in a packed format: at a start that depends on the two leading
// axes, plus an offset that depends on the position along the others.
struct Pairing {
  Dims starts;
  Dims offsets;
};

Pairing PairingOf(const ImageFormat& format) {
  Pairing pairing;
  for (int64_t n = 0; n < format.n; ++n) {
    for (int64_t c = 0; c < format.channels; ++c)
      pairing.starts.push_back(format.Offset(n, c, 0, 0));
  }
  for (int64_t d = 0; d < format.depth; ++d) {
    const int64_t plane = format.Offset(0, 0, d, 0);
    for (int64_t i = 0; i < format.pixels; ++i) pairing.offsets.push_back(plane + i * format.lanes);
  }
  return pairing;
}

Pairing PairingOf(const WeightFormat& format, bool adjoint) {
  Pairing pairing;
  pairing.starts.reserve(format.groups * format.group_out * format.group_in);
  Dims ins(format.group_in);
  for (int64_t group = 0; group < format.groups; ++group) {
    for (int64_t in = 0; in < format.group_in; ++in) ins[in] = format.Offset(group, 0, in, 0, 0);
    for (int64_t i = 0; i < (adjoint ? format.group_in : format.group_out); ++i) {
      for (int64_t j = 0; j < (adjoint ? format.group_out : format.group_in); ++j) {
        pairing.starts.push_back(adjoint ? ins[i] + j * format.lanes : ins[j] + i * format.lanes);
      }
    }
  }
  for (int64_t z = 0; z < format.depth; ++z) {
    for (int64_t tap = 0; tap < format.taps; ++tap) {
      pairing.offsets.push_back(format.Offset(0, 0, 0, z, tap));
    }
  }
  if (adjoint) std::ranges::reverse(pairing.offsets);
  return pairing;
}

// Calls visit(element of the tensor, offset of its packed twin in bytes).
template <typename Visitor>
void ForEachPair(const Pairing& pairing, DType packed_dtype, const TensorView& tensor,
                 Visitor visit) {
  const int64_t bytes = SizeOf(tensor.spec.dtype);
  const int64_t packed_bytes = SizeOf(packed_dtype);
  size_t start = 0;
  size_t offset = 0;
  ForEachElement(tensor.spec.shape, tensor.spec.strides, [&](int64_t, int64_t element) {
    visit(tensor.data + element * bytes,
          (pairing.starts[start] + pairing.offsets[offset]) * packed_bytes);
    if (++offset < pairing.offsets.size()) return;
    offset = 0;
    ++start;
  });
}

void Pack(const Pairing& pairing, DType dtype, const TensorView& tensor, std::byte* packed) {
  const int64_t same_bytes = dtype == tensor.spec.dtype ? SizeOf(dtype) : 0;
  ForEachPair(pairing, dtype, tensor, [&](const std::byte* element, int64_t offset) {
    if (same_bytes == 4) {
      std::memcpy(packed + offset, element, 4);
    } else if (same_bytes == 2) {
      std::memcpy(packed + offset, element, 2);
    } else {
      StoreElement(dtype, LoadElement(tensor.spec.dtype, element), packed + offset);
    }
  });
}

// The sign and payload of a NaN depend on the host's instructions, so all leave as the same one.
void Unpack(const Pairing& pairing, DType dtype, const std::byte* packed,
            const TensorView& tensor) {
  ForEachPair(pairing, dtype, tensor, [&](std::byte* element, int64_t offset) {
    const double value = LoadElement(dtype, packed + offset);
    StoreElement(tensor.spec.dtype, std::isnan(value) ? NAN : value, element);
  });
}

}  // namespace

int64_t ImageFormat::Bytes() const {
  return CheckedProduct(std::array{n, depth, Blocks(), pixels, lanes, SizeOf(dtype)});
}

int64_t WeightFormat::Offset(int64_t group, int64_t out, int64_t in, int64_t z, int64_t tap) const {
  const int64_t packed_in = group % merged * group_in + in;
  const int64_t packed_out = group % merged * group_out + out;
  const int64_t block = ((group / merged * depth + z) * in_blocks + packed_in / lanes) * taps + tap;
  return (block * padded_out + packed_out) * lanes + packed_in % lanes;
}

int64_t WeightFormat::Bytes() const {
  return CheckedProduct(
      std::array{packed_groups, depth, in_blocks, taps, padded_out, lanes, SizeOf(dtype)});
}

int64_t WeightFormat::InChannelsOf(int64_t packed_group) const {
  return std::min(merged, groups - packed_group * merged) * group_in;
}

int64_t WeightFormat::OutChannelsOf(int64_t packed_group) const {
  return std::min(merged, groups - packed_group * merged) * group_out;
}

WeightFormat WithGroupPacking(WeightFormat format, int64_t out_unit) {
  const int64_t whole_blocks = std::lcm(format.lanes / std::gcd(format.lanes, format.group_in),
                                        out_unit / std::gcd(out_unit, format.group_out));
  format.merged = std::min(format.groups, whole_blocks);
  format.packed_groups = CeilDiv(format.groups, format.merged);
  format.in_blocks = CeilDiv(format.merged * format.group_in, format.lanes);
  format.padded_out = RoundUp(format.merged * format.group_out, out_unit);
  return format;
}

void PackImage(const ImageFormat& format, const TensorView& tensor, std::byte* packed) {
  Pack(PairingOf(format), format.dtype, tensor, packed);
}

void UnpackImage(const ImageFormat& format, const std::byte* packed, const TensorView& tensor) {
  Unpack(PairingOf(format), format.dtype, packed, tensor);
}

void PackWeights(const WeightFormat& format, const TensorView& tensor, bool adjoint,
                 std::byte* packed) {
  Pack(PairingOf(format, adjoint), format.dtype, tensor, packed);
}

void UnpackWeights(const WeightFormat& format, const std::byte* packed, const TensorView& tensor) {
  Unpack(PairingOf(format, false), format.dtype, packed, tensor);
}

}  // namespace convcheck::npu
