#include "core/tensor.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "core/case_text.h"
#include "core/random.h"

namespace convcheck {
namespace {

TEST(DType, EverySixteenBitValueSurvivesAndMidpointsRoundToEven) {
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    const auto decode = [&](uint16_t bits) {
      return LoadElement(dtype, std::bit_cast<std::array<std::byte, 2>>(bits).data());
    };
    for (uint16_t bits = 0; bits < 0xffff; ++bits) {
      const double value = decode(bits);
      const double next = decode(bits + 1);
      if (std::isnan(value)) continue;
      std::array<std::byte, 2> stored{};
      StoreElement(dtype, value, stored.data());
      ASSERT_EQ(std::bit_cast<uint16_t>(stored), bits);
      if (!std::isfinite(next)) continue;
      const double middle = (value + next) / 2;
      ASSERT_EQ(RoundTo(dtype, middle), bits % 2 == 0 ? value : next);
      // A detour through float would lose this last bit and see a tie.
      ASSERT_EQ(RoundTo(dtype, std::nextafter(middle, next)), next);
    }
  }
}

TEST(DType, KnownValuesAndRangeEnds) {
  EXPECT_EQ(RoundTo(DType::kF16, 0.1), 0.0999755859375);
  EXPECT_EQ(RoundTo(DType::kBF16, 0.1), 0.10009765625);
  EXPECT_EQ(RoundTo(DType::kF16, 65519), 65504);
  EXPECT_EQ(RoundTo(DType::kF16, -65520), -INFINITY);
  EXPECT_TRUE(std::isnan(RoundTo(DType::kBF16, NAN)));
  EXPECT_EQ(RoundTo(DType::kS8, 2.5), 2);
  EXPECT_EQ(RoundTo(DType::kS8, 300), 127);
  EXPECT_EQ(RoundTo(DType::kU8, -3), 0);
}

TEST(Layout, ConvertersAtEveryRank) {
  EXPECT_EQ(ToChannelsLast({1, 2, 3}, {0, 1, 2, 3, 4, 5}), (Values{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(DenseStrides({2, 3, 4, 5, 6}, Layout::kChannelsLast), (Dims{360, 1, 90, 18, 3}));
  Values values(720);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i);
  for (const Dims& shape : {Dims{2, 3, 120}, Dims{2, 3, 4, 30}, Dims{2, 3, 4, 5, 6}}) {
    EXPECT_NE(ToChannelsLast(shape, values), values);
    EXPECT_EQ(ToChannelsFirst(shape, ToChannelsLast(shape, values)), values);
  }
}

TEST(Layout, SizeOneAxesAreAmbiguous) {
  EXPECT_TRUE(IsDense({2, 3, 1, 1}, {3, 1, 1, 1}, Layout::kChannelsLast));
  EXPECT_TRUE(IsDense({2, 3, 1, 1}, {3, 1, 3, 3}, Layout::kChannelsFirst));
  EXPECT_FALSE(IsDense({2, 3, 2, 1}, {6, 2, 1, 1}, Layout::kChannelsLast));
}

TEST(Tensor, StoreLeavesGapsAlone) {
  const Case problem = ParseCase("pool dtype=u8 mode=max n=1 c=2 in=2 kernel=1 x_strides=9x1x3");
  std::array<uint8_t, 5> memory = {9, 9, 9, 9, 9};
  const TensorView view{SpecOf(problem, Role::kX), reinterpret_cast<std::byte*>(memory.data())};
  ASSERT_EQ(SpanInBytes(view.spec), 5);
  Store({1, 2, 3, 4}, view);
  EXPECT_EQ(memory, (std::array<uint8_t, 5>{1, 3, 9, 2, 4}));
  EXPECT_EQ(Load(view), (Values{1, 2, 3, 4}));
}

TEST(Random, MatchesThePublishedSplitMix64Sequence) {
  EXPECT_EQ(Scramble(0x9e3779b97f4a7c15), 0xe220a8397b1dcdaf);
  EXPECT_EQ(Between(0, -3, 4), -3);
  EXPECT_EQ(Between(UINT64_MAX, -3, 4), 4);
}

}  // namespace
}  // namespace convcheck
