// The formats, and the cube's arithmetic.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/random.h"
#include "simulator/npu/cube.h"
#include "simulator/npu/formats.h"

namespace convcheck::npu {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::array kTypes = {DType::kF16, DType::kBF16, DType::kF32, DType::kS8};

// `pack` and `unpack` must give back a tensor with no zero in it, and leave only zeros beside it.
template <typename Pack, typename Unpack>
void ExpectRoundTrip(DType dtype, const Dims& shape, Layout layout, int64_t packed_bytes, Pack pack,
                     Unpack unpack) {
  const TensorSpec spec{dtype, shape, DenseStrides(shape, layout)};
  Values values(CheckedProduct(shape));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<double>(Between(RandomBits(1, i), 1, 127));
  Bytes before(SpanInBytes(spec));
  Bytes after(before.size());
  Bytes packed(packed_bytes);
  Store(values, {spec, before.data()});
  pack(TensorView{spec, before.data()}, packed.data());
  unpack(packed.data(), TensorView{spec, after.data()});
  EXPECT_TRUE(before == after);
  int64_t non_zero = 0;
  for (int64_t i = 0; i < packed_bytes; i += SizeOf(dtype))
    non_zero += LoadElement(dtype, &packed[i]) != 0 ? 1 : 0;
  EXPECT_EQ(non_zero, std::ssize(values));
}

TEST(Formats, RoundTripAndPadWithZeros) {
  uint64_t position = 0;
  const auto draw = [&](int64_t most) { return Between(RandomBits(2, position++), 1, most); };
  for (int i = 0; i < 200; ++i) {
    SCOPED_TRACE(i);
    const DType dtype = kTypes[i % 4];
    const Layout layout = draw(2) == 1 ? Layout::kChannelsFirst : Layout::kChannelsLast;
    const ImageFormat image{dtype, LanesOf(dtype), draw(2), draw(70), draw(3), draw(9)};
    ExpectRoundTrip(
        dtype, {image.n, image.channels, image.depth, image.pixels}, layout, image.Bytes(),
        [&](const TensorView& tensor, std::byte* to) { PackImage(image, tensor, to); },
        [&](const std::byte* from, const TensorView& tensor) { UnpackImage(image, from, tensor); });
    const WeightFormat w =
        WithGroupPacking({dtype, LanesOf(dtype), draw(20), draw(9), draw(9), draw(2), draw(3)});
    ExpectRoundTrip(
        dtype, {w.groups * w.group_out, w.group_in, w.depth, w.taps}, layout, w.Bytes(),
        [&](const TensorView& tensor, std::byte* to) { PackWeights(w, tensor, false, to); },
        [&](const std::byte* from, const TensorView& tensor) { UnpackWeights(w, from, tensor); });
  }
}

TEST(Formats, HaveTheirDefinedOffsets) {
  // NC1HWC0 of (2, 20, 3, 5): n = 1, c = 17, h = 2, w = 4.
  EXPECT_EQ((ImageFormat{.n = 2, .channels = 20, .pixels = 15}).Offset(1, 17, 0, 14), 945);
  // NDC1HWC0 has the depth outside the channel blocks.
  EXPECT_EQ((ImageFormat{.channels = 20, .depth = 2, .pixels = 15}).Offset(0, 0, 1, 0), 480);

  const WeightFormat depthwise = WithGroupPacking({.groups = 256, .taps = 9});
  EXPECT_EQ(depthwise.merged, 16);
  EXPECT_EQ(depthwise.packed_groups, 16);
  // Group 17 is on the diagonal of the second packed group: fractal 9 + 4, row 1, lane 1.
  EXPECT_EQ(depthwise.Offset(17, 0, 0, 0, 4), 13 * 256 + 16 + 1);
}

TEST(Hf32, RoundsToNearestWithTheChipsTies) {
  using enum Hf32::Ties;
  EXPECT_EQ(RoundToHf32(1 + 0x1p-12F, {11, kAway}), 1 + 0x1p-11F);
  EXPECT_EQ(RoundToHf32(-1 - 0x1p-12F, {11, kAway}), -1 - 0x1p-11F);
  EXPECT_EQ(RoundToHf32(1 + 0x1p-12F, {11, kEven}), 1);
  EXPECT_EQ(RoundToHf32(1 + 0x3p-12F, {11, kEven}), 1 + 0x1p-10F);
  EXPECT_EQ(RoundToHf32(1 + 0x3p-12F, {11, kTowardZero}), 1 + 0x1p-11F);
  EXPECT_EQ(RoundToHf32(1 + 0x1p-12F, {10, kAway}), 1);
  EXPECT_TRUE(std::isnan(RoundToHf32(std::bit_cast<float>(0x7fffffffU), {})));
}

Bytes RandomOperand(DType dtype, int64_t bytes, uint64_t key) {
  Bytes operand(bytes);
  for (int64_t i = 0; i < bytes; i += SizeOf(dtype)) {
    const double unit = 2 * UnitInterval(RandomBits(key, i)) - 1;
    // Small enough, now and then, to be subnormal in f16.
    StoreElement(dtype, IsInteger(dtype) ? 128 * unit : std::pow(unit, 5), &operand[i]);
  }
  return operand;
}

double SumInOrder(const CubeTask& task, int64_t m, int64_t n) {
  const int64_t lanes = LanesOf(task.dtype);
  const auto at = [&](const std::byte* data, const FractalGrid& grid, int64_t outer, int64_t k) {
    const auto value = static_cast<float>(
        LoadElement(task.dtype, data + grid.IndexOf(outer / 16, k / lanes) * 512 + outer % 16 * 32 +
                                    k % lanes * SizeOf(task.dtype)));
    return task.hf32 ? RoundToHf32(value, *task.hf32) : value;
  };
  float sum = 0;
  for (int64_t k = 0; k < task.a_grid.depth * lanes; ++k) {
    sum += at(task.a, task.a_grid, m, k) * at(task.b, task.b_grid, n, k);
  }
  return sum;
}

TEST(Cube, SumsInOrderWithEveryInstructionSet) {
  const Chip chip = LoadChip("910b2");
  for (const auto& [dtype, hf32] : {std::pair{DType::kF16, false},
                                    {DType::kBF16, false},
                                    {DType::kF32, false},
                                    {DType::kF32, true},
                                    {DType::kS8, false}}) {
    CubeTask task{.a_grid = GridOf(chip, Buffer::kL0A, dtype, 32, 64),
                  .b_grid = GridOf(chip, Buffer::kL0B, dtype, 48, 64),
                  .dtype = dtype};
    if (hf32) task.hf32 = chip.hf32;
    const Bytes a = RandomOperand(dtype, task.a_grid.Bytes(), 1);
    const Bytes b = RandomOperand(dtype, task.b_grid.Bytes(), 2);
    task.a = a.data();
    task.b = b.data();
    for (const HostIsa isa : AllValues<HostIsa>()) {
      if (isa > BestHostIsa()) continue;
      Bytes c(kSumBytes * 32 * 48);
      task.c = c.data();
      Cube(isa).MultiplyAdd(task);
      for (int64_t i = 0; i < std::ssize(c) / kSumBytes; ++i) {
        ASSERT_EQ(LoadElement(SumTypeOf(dtype), &c[i * kSumBytes]),
                  SumInOrder(task, i / 16 % 32, i / 512 * 16 + i % 16))
            << Name(dtype) << " with " << Name(isa) << " at " << i;
      }
    }
  }
}

}  // namespace
}  // namespace convcheck::npu
