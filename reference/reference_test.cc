#include "reference/reference.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/case_text.h"

namespace convcheck::reference {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsNan;
using testing::Pointwise;

constexpr double kInfinity = INFINITY;

Tensors ToTensors(const nlohmann::json& object) {
  Tensors tensors;
  for (const auto& [name, values] : object.items()) {
    tensors[FromName<Role>(name).value()] = values.get<Values>();
  }
  return tensors;
}

Tensors Forward(const char* text, const Values& x, const Conventions& conventions = {}) {
  return Evaluate(ParseCase(text), {{Role::kX, x}}, conventions);
}

TEST(Reference, MatchesPyTorch) {
  std::ifstream file("reference/testdata/pytorch-operators.jsonl");
  int count = 0;
  for (std::string line; std::getline(file, line); ++count) {
    const auto record = nlohmann::json::parse(line);
    const Case problem = ParseCase(record["case"].get<std::string>());
    const Tensors expected = ToTensors(record["outputs"]);
    const Tensors actual = Evaluate(problem, ToTensors(record["inputs"]));
    ASSERT_EQ(actual.size(), expected.size()) << problem;
    // The data is small integers, so only a division or a power rounds, by a few units of 2^-53.
    const bool divides =
        !HasWeights(problem) && (problem.op == Op::kLrn || problem.pool_mode != PoolMode::kMax);
    for (const auto& [role, values] : expected) {
      EXPECT_THAT(actual.at(role), Pointwise(DoubleNear(divides ? 0x1p-46 : 0), values)) << problem;
    }
  }
  EXPECT_EQ(count, 480);
}

TEST(Reference, NegativePaddingSkipsInput) {
  const Case problem = ParseCase("conv n=1 c=1 k=1 in=5 kernel=2 pad=-1");
  EXPECT_EQ(Evaluate(problem, {{Role::kX, {1, 2, 3, 4, 5}}, {Role::kW, {1, 10}}}).at(Role::kY),
            (Values{32, 43}));
}

TEST(Reference, MaxTakesTheFirstTieAndPropagatesNan) {
  const char* pool = "pool mode=max n=1 c=1 in=6 kernel=2 stride=2 pad_end=2";
  const Values x = {7, 7, 1, NAN, -kInfinity, -kInfinity};
  const Tensors plain = Forward(pool, x);
  EXPECT_THAT(plain.at(Role::kY), ElementsAre(7, IsNan(), -kInfinity, -kInfinity));
  EXPECT_THAT(plain.at(Role::kIndex), ElementsAre(0, 3, 4, -1));

  const double lowest = Traits(DType::kF32).lowest;
  const Conventions other{.nan_in_max = Conventions::NanInMax::kIgnored,
                          .empty_max = Conventions::EmptyMax::kLowestFinite};
  EXPECT_THAT(Forward(pool, x, other).at(Role::kY), ElementsAre(7, 1, lowest, lowest));
}

TEST(Reference, ThreeDivisors) {
  const Values x = {6, 6, 6, 6};
  const char* padded = "pool mode=avg n=1 c=1 in=4 kernel=3 stride=2 pad=1 ceil=1";
  const Conventions whole{.average_divisor = Conventions::AverageDivisor::kWholeKernel};
  EXPECT_THAT(Forward(padded, x).at(Role::kY), ElementsAre(4, 6, 3));
  EXPECT_THAT(Forward(padded, x, whole).at(Role::kY), ElementsAre(4, 6, 2));
  EXPECT_THAT(Forward("pool mode=avg_nopad n=1 c=1 in=4 kernel=2 stride=3 pad=2", x).at(Role::kY),
              ElementsAre(0, 6, 0));
}

TEST(Reference, EvenLrnWindows) {
  using Even = Conventions::EvenLrnWindow;
  const Case problem = ParseCase("lrn n=1 c=3 in=1 size=2 alpha=2");
  const auto scale = [&](Even window) {
    return LrnScale(problem, {1, 2, 3}, {.even_lrn_window = window});
  };
  EXPECT_THAT(scale(Even::kAfter), ElementsAre(6, 14, 10));
  EXPECT_THAT(scale(Even::kBefore), ElementsAre(2, 6, 14));
  EXPECT_THAT(scale(Even::kDropped), ElementsAre(2, 5, 10));
}

TEST(Reference, LrnWithinAChannelDividesByTheArea) {
  EXPECT_THAT(
      LrnScale(ParseCase("lrn mode=within n=1 c=1 in=2x2 size=2 alpha=4"), {1, 2, 3, 4}, {}),
      ElementsAre(31, 21, 26, 17));
}

TEST(Reference, LrnGradientIsTheDerivative) {
  for (const char* mode : {"across", "within"}) {
    Case problem = ParseCase(std::string("lrn n=1 c=3 in=2x2 size=2 alpha=1.5 mode=") + mode);
    const Values x = {1, -2, 3, 0.5, -1, 2, 0.25, 1, -3, 1, 2, -0.5};
    const Values dy = {2, 1, -1, 3, 1, -2, 1, 1, 2, -3, 1, 2};
    Values slopes(x.size());
    for (size_t i = 0; i < x.size(); ++i) {
      for (const double step : {0x1p-16, -0x1p-16}) {
        Values moved = x;
        moved[i] += step;
        const Values y = Evaluate(problem, {{Role::kX, moved}}).at(Role::kY);
        for (size_t j = 0; j < y.size(); ++j) slopes[i] += dy[j] * y[j] / (2 * step);
      }
    }
    problem.dir = Direction::kBackwardData;
    // A central difference is off by about the square of its step.
    EXPECT_THAT(Evaluate(problem, {{Role::kX, x}, {Role::kDy, dy}}).at(Role::kDx),
                Pointwise(DoubleNear(0x1p-28), slopes));
  }
}

TEST(Reference, DropoutScalesWhatItKeeps) {
  const Tensors inputs = {{Role::kX, {3, 6}}, {Role::kMask, {1, 0}}};
  EXPECT_THAT(Evaluate(ParseCase("dropout n=1 c=1 in=2 p=0.25"), inputs).at(Role::kY),
              ElementsAre(4, 0));
}

}  // namespace
}  // namespace convcheck::reference
