#include "simulator/npu/fit.h"

#include <gtest/gtest.h>

#include "core/case_rules.h"
#include "core/case_text.h"
#include "core/random.h"
#include "simulator/npu/simulate.h"
#include "simulator/npu/tiler.h"

namespace convcheck::npu {
namespace {

using enum Buffer;

Case Gradient(const std::string& shape, const std::string& op = "conv") {
  return ParseCase(op + " dir=bwd_weights dtype=f16 n=1 c=16 k=16 " + shape);
}

std::string Answer(const Case& problem, Kernel kernel = Kernel::kDw3d,
                   const Chip& chip = LoadChip("910b2")) {
  const Fit fit = DoesItFit(problem, chip, kernel);
  return fit.refusal ? ToString(*fit.refusal) : "fits";
}

Usage DryRunSmallest(const Case& problem, const Chip& chip) {
  const Workload work = Lower(problem, chip);
  return DryRun(MakeJob(work, chip, SmallestPlan(work, chip, Kernel::kDw3d)));
}

TEST(Dw3d, HoldsTheRowsBetweenStrides) {
  const Case widest = Gradient("in=3x5456 kernel=1 stride=2");
  const Case too_wide = Gradient("in=3x5457 kernel=1 stride=2");
  EXPECT_EQ(Answer(widest), "fits");
  EXPECT_EQ(Answer(too_wide), "L1 needs 524384 bytes and holds 524288");
  EXPECT_EQ(Answer(too_wide, Kernel::kDw2d), "fits");

  // The machine agrees: the one case fills L1 to the last byte, and the other overflows it.
  Chip chip = LoadChip("910b2");
  EXPECT_EQ(DryRunSmallest(widest, chip).touched[kL1], 524288);
  EXPECT_THROW(DryRunSmallest(too_wide, chip), MachineFault);
  chip.capacity[kL1] *= 2;
  EXPECT_EQ(DryRunSmallest(too_wide, chip).touched[kL1], 524384);
}

TEST(Dw3d, HoldsOnlyRealRows) {
  EXPECT_EQ(Answer(Gradient("in=1x16368 kernel=3 pad=1")), "fits");
  EXPECT_EQ(Answer(Gradient("in=9x4092 kernel=3 pad=1")), "fits");
  EXPECT_EQ(Answer(Gradient("in=9x4093 kernel=3 pad=1")), "L1 needs 524416 bytes and holds 524288");
  // No run of 16 crosses rows that are a multiple of 16 wide.
  EXPECT_EQ(Answer(Gradient("in=9x5456 kernel=3 pad=1")), "fits");
}

TEST(Dw3d, HoldsTheRowsOfDyWhenTransposed) {
  EXPECT_EQ(Answer(Gradient("in=9x1365 kernel=4 stride=2 pad=1", "deconv")),
            "L1 needs 524672 bytes and holds 524288");
  EXPECT_EQ(Answer(Gradient("in=9x1364 kernel=4 stride=2 pad=1", "deconv")), "fits");
}

TEST(Dw3d, IsBoundByTheRangesOfLoad3d) {
  for (const auto& [shape, answer] : std::vector<std::pair<std::string, std::string>>{
           {"in=70x20 kernel=3 stride=63x1", "fits"},
           {"in=70x20 kernel=3 stride=64x1", "load3d stride along H is 64, outside 1 to 63"},
           {"in=1x600 kernel=1x2 dilation=1x256",
            "load3d dilation along W is 256, outside 1 to 255"},
           {"in=2x2 kernel=3 pad=256x1", "load3d top padding is 256, outside 0 to 255"},
           {"in=600 kernel=512", "load3d kernel width is 512, outside 1 to 511"},
           {"in=200x3x3 kernel=1 stride=100x1x1", "fits"},
       }) {
    EXPECT_EQ(Answer(Gradient(shape)), answer) << shape;
    EXPECT_EQ(Answer(Gradient(shape), Kernel::kDw2d), "fits") << shape;
  }
  EXPECT_EQ(Answer(Gradient("in=9x3 kernel=3"), Kernel::kDw3d, LoadChip("910a")),
            "load3d row extent in an output of one column is 7, outside 1 to 1");
}

TEST(Dw3d, AnswersForAnySize) {
  EXPECT_EQ(Answer(Gradient("in=1000000000000x64 kernel=3 pad=1")), "fits");
  EXPECT_EQ(Answer(Gradient("in=3x1000000000001 kernel=3")),
            "L1 needs 96000000000608 bytes and holds 524288");
}

// The allocator looks at a few runs, and the machine executes them all.
TEST(Dw3d, ReservesExactlyTheLargestBandThatItCopies) {
  const Chip chip = LoadChip("910b2");
  uint64_t position = 0;
  const auto draw = [&](int64_t low, int64_t high) {
    return Between(RandomBits(7, position++), low, high);
  };
  int compared = 0;
  for (int i = 0; i < 3000; ++i) {
    Case problem = Gradient("in=1x1 kernel=1");
    for (Axis& axis : problem.axes) {
      axis = {draw(1, 70), draw(1, 2), draw(1, 5), draw(-3, 40), draw(-3, 40), draw(1, 20)};
    }
    if (!IsValid(problem)) continue;
    const Usage usage = DryRunSmallest(problem, chip);
    // Smaller slabs are rounded up to a fractal.
    if (usage.reserved[kL1] == 2 * kFractalBytes || CountOf(problem, Role::kDy) < 256) continue;
    ASSERT_EQ(usage.touched[kL1], usage.reserved[kL1]) << problem;
    ++compared;
  }
  EXPECT_GT(compared, 2000);
}

}  // namespace
}  // namespace convcheck::npu
