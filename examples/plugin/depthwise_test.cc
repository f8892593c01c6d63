// The plugin under GoogleTest.
#include <gmock/gmock.h>

#include "convcheck/gtest.h"

namespace {

constexpr const char* kFaulty = "plugin:lib=examples/plugin/libdepthwise.so";
constexpr const char* kFixed = "plugin:lib=examples/plugin/libfixed.so";

TEST(Depthwise, IsRightForWholeVectors) {
  EXPECT_TRUE(convcheck::Passes(kFaulty, "conv layout=nhwc n=2 c=8 k=8 groups=8 in=9x7 kernel=3"));
}

TEST(Depthwise, NeedsItsFixForAChannelTail) {
  const char* tail = "conv layout=nhwc n=2 c=6 k=6 groups=6 in=9x7 kernel=3";
  EXPECT_TRUE(convcheck::Passes(kFixed, tail));
  const testing::AssertionResult result = convcheck::Passes(kFaulty, tail);
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(), testing::HasSubstr("past the end of y"));
}

TEST(Depthwise, DoesNotPassWhatItDeclines) {
  EXPECT_FALSE(convcheck::Passes(kFixed, "lrn n=1 c=4 in=3x3 size=3"));
}

}  // namespace
