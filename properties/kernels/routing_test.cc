#include "device/kernels/routing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/case_text.h"
#include "core/error.h"
#include "properties/kernels/checks.h"

namespace convcheck::kernels {
namespace {

using ::testing::HasSubstr;

std::string Chosen(const std::string& shape) {
  return NameOf(ChooseDepthwiseVariant(ParseCase("conv n=1 c=2 groups=2 " + shape)));
}

TEST(DepthwiseRouting, SpecialisesOnlyPlainSquareFiltersAndSmallStrides) {
  EXPECT_EQ(Chosen("k=2 in=9x9 kernel=3"), "depthwise:3x3_s1x1");
  EXPECT_EQ(Chosen("k=2 in=9x9 kernel=4 stride=1x2"), "depthwise:4x4_s1x2");
  EXPECT_EQ(Chosen("k=2 in=9x9 kernel=3 stride=3x1"), "depthwise:3x3_sany");
  EXPECT_EQ(Chosen("k=4 in=9x9 kernel=3 stride=2x1"), "depthwise:any_s2x1");
  EXPECT_EQ(Chosen("k=2 in=9x9 kernel=3x4 stride=2"), "depthwise:any_s2x2");
  EXPECT_EQ(Chosen("k=2 in=9x9 kernel=3 dilation=1x2"), "depthwise:any_s1x1");
  EXPECT_EQ(Chosen("k=2 in=9 kernel=3 stride=2"), "depthwise:any_s1x2");
}

TEST(DepthwiseRouting, GivesARowOfBlocksTo1024ElementsUpTo512Rows) {
  const auto launch = [](const std::string& size) {
    return DepthwiseLaunchOf(ParseCase("conv dir=bwd_data c=5 k=10 groups=5 kernel=3 " + size));
  };
  EXPECT_EQ(launch("n=1 in=4x4").grid_rows, 1);
  EXPECT_EQ(launch("n=3 in=32x32").grid_rows, 3);
  EXPECT_EQ(launch("n=600 in=32x32").grid_rows, 512);
  EXPECT_EQ(launch("n=1 in=4x4").grid_columns, 5);
  EXPECT_EQ(launch("n=1 in=4x4").shared_bytes, 2 * 9 * 4);
}

TEST(DepthwiseRouting, StopsExactlyWhereFiltersOutgrowSharedMemory) {
  const std::string fits = "conv n=1 c=1 k=3072 in=2x2 kernel=2";
  const std::string outgrows = "conv n=1 c=1 k=3073 in=2x2 kernel=2";
  EXPECT_EQ(FirstOutcome("simt", fits).verdict, Verdict::kPass);
  EXPECT_THAT(FirstOutcome("simt", outgrows).detail, HasSubstr("do not fit in shared memory"));
  EXPECT_EQ(FirstOutcome("simt:shared=65536", outgrows).verdict, Verdict::kPass);
  const Outcome forced = FirstOutcome("simt:force=depthwise:any_s1x1", outgrows);
  EXPECT_EQ(forced.verdict, Verdict::kError);
  EXPECT_THAT(forced.detail, HasSubstr("needs 49168 bytes of shared memory"));
}

TEST(Routing, RefusesWhat32BitsCannotIndex) {
  EXPECT_FALSE(IndexRefusal(ParseCase("dropout n=2 c=1000 in=1000x1000 p=0.5")));
  for (const char* problem :
       {"dropout n=2 c=1024 in=1024x1024 p=0.5", "lrn n=2 c=1 in=1 size=1 x_strides=4294967296x1x1",
        "pool mode=max n=1 c=1 in=1 kernel=1 stride=4294967296 pad=4294967296",
        "pool mode=avg n=1 c=1 in=1x1 kernel=65536 pad=65535 pad_end=0"}) {
    EXPECT_TRUE(IndexRefusal(ParseCase(problem))) << problem;
  }
  // The padded position 2^32 wraps onto the input.
  const std::string wraps = "conv n=1 c=1 k=1 in=1 kernel=1 stride=4294967296 pad=4294967296";
  EXPECT_EQ(FirstOutcome("simt", wraps).verdict, Verdict::kUnsupported);
  EXPECT_EQ(FirstOutcome("simt:force=depthwise:any_sany", wraps).verdict, Verdict::kWrongValue);
}

TEST(ForcedKernel, ComputesWhatItWasSpecialisedFor) {
  const std::string shape = "conv n=1 c=2 k=2 groups=2 in=9x9 ";
  EXPECT_EQ(FirstOutcome("simt:force=depthwise:any_sany", shape + "kernel=3").verdict,
            Verdict::kPass);
  EXPECT_EQ(FirstOutcome("simt:force=depthwise:3x3_s1x1", shape + "kernel=3 stride=2").verdict,
            Verdict::kWrongValue);
  const Outcome overrun = FirstOutcome("simt:force=depthwise:4x4_s1x1", shape + "kernel=3");
  EXPECT_EQ(overrun.verdict, Verdict::kOutOfBounds);
  EXPECT_THAT(overrun.detail, HasSubstr("past the end of dynamic shared memory"));
}

TEST(GlobalPoolRouting, RefusesWhatTheFastPathGetsWrong) {
  const std::string start = "pool mode=avg n=2 c=3 in=4x4 ";
  for (const char* window : {"kernel=global", "kernel=4 stride=3", "kernel=4 stride=4 pad_end=2"}) {
    EXPECT_FALSE(GlobalPoolRefusal(ParseCase(start + window))) << window;
    EXPECT_EQ(FirstOutcome("simt:force=global_pool", start + window).verdict, Verdict::kPass);
  }
  for (const char* window :
       {"kernel=4 pad=1", "kernel=4 stride=4 pad=1", "kernel=3 stride=3", "kernel=4 pad_end=1",
        "kernel=4 dilation=2 pad_end=3", "kernel=global x_strides=96x32x8x2"}) {
    EXPECT_TRUE(GlobalPoolRefusal(ParseCase(start + window))) << window;
    EXPECT_EQ(FirstOutcome("simt", start + window).verdict, Verdict::kPass) << window;
    EXPECT_TRUE(IsFinding(FirstOutcome("simt:force=global_pool", start + window).verdict))
        << window;
  }
}

TEST(SimtBackend, SaysWhatItDeclines) {
  for (const auto& [problem, reason] :
       {std::pair{"conv n=1 c=2 k=2 in=3 kernel=1", "groups=c"},
        {"conv n=1 c=1 k=1 in=3x3x3 kernel=1", "1D or 2D"},
        {"conv n=1 c=1 k=1 in=3 kernel=1 x_strides=6x6x2", "dense"},
        {"pool mode=max dtype=s8 n=1 c=1 in=3 kernel=1", "f64, f32, f16 and bf16"},
        {"pool mode=max n=1 c=1 in=300x300 kernel=30", "too large to simulate"}}) {
    const Outcome outcome = FirstOutcome("simt", problem);
    EXPECT_EQ(outcome.verdict, Verdict::kUnsupported) << problem;
    EXPECT_THAT(outcome.detail, HasSubstr(reason));
  }
}

TEST(SimtBackend, RefusesBadOptions) {
  for (const char* spec : {"simt:warp=48", "simt:shared=1", "simt:sums=f16", "simt:force=lrn",
                           "simt:rtc=x", "cuda:warp=32", "hip:promise=f16"}) {
    EXPECT_THROW(Checker(ParseBackendSpec(spec)), InputError) << spec;
  }
}

}  // namespace
}  // namespace convcheck::kernels
