#include "core/case_text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/backend_spec.h"
#include "core/error.h"
#include "core/tensor.h"

namespace convcheck {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string Reprinted(std::string_view text) { return ToString(ParseCase(text)); }

TEST(CaseText, CanonicalLinesPrintAsTheyAre) {
  for (const char* line : {
           "conv dir=bwd_weights layout=nhwc n=1 c=16 k=8 in=1x1 kernel=3 stride=2x1 pad=1",
           "conv dtype=u8 out_dtype=f32 n=1 c=4 k=8 in=9 kernel=3 pad=2 pad_end=-1 groups=4 bias=1",
           "conv math=tf32 n=2 c=3 k=1 in=4 kernel=1 x_strides=20x5x1 x_offset=1 w_layout=nchw",
           "deconv n=1 c=1 k=1 in=2x3x4 kernel=3 stride=2 pad=1 output_pad=1x0x1 fill=exact seed=7",
           "pool mode=avg n=1 c=1 in=4x4 kernel=3 stride=2 ceil=1",
           "pool dtype=s8 mode=max n=1 c=2 in=5x7 kernel=global",
           "lrn dir=bwd_data n=1 c=5 in=2 size=4 mode=within alpha=0.1 beta=1 shift=2",
           "dropout n=1 c=1 in=8 p=0.25",
       }) {
    EXPECT_EQ(Reprinted(line), line);
  }
}

TEST(CaseText, EquivalentSpellingsPrintAsOne) {
  const std::string conv = "conv n=1 c=1 k=1 in=8 kernel=1 stride=2";
  EXPECT_EQ(Reprinted(conv + " pad_end=-1 dir=fwd out_dtype=f32 groups=1 w_layout=any"), conv);
  EXPECT_EQ(Reprinted(conv + " x_strides=8x8x1 y_layout=nchw"), conv);
  EXPECT_EQ(Reprinted(conv + " pad_end=2"), conv + " pad_end=1");
  EXPECT_EQ(Reprinted("deconv n=1 c=1 k=1 in=5 kernel=3 stride=2 pad=1 pad_end=0"),
            "deconv n=1 c=1 k=1 in=5 kernel=3 stride=2 pad=1 output_pad=1");
  EXPECT_EQ(Reprinted("lrn n=1 c=2 in=3 size=1 x_layout=nhwc y_strides=6x1x2"),
            "lrn layout=nhwc n=1 c=2 in=3 size=1");
}

TEST(CaseText, EndPaddingThatChangesADivisorIsKept) {
  const std::string pool = " n=1 c=1 in=4 kernel=3 stride=2 pad_end=1 ceil=1";
  EXPECT_THAT(Reprinted("pool mode=avg" + pool), HasSubstr("pad_end=1"));
  EXPECT_THAT(Reprinted("pool mode=max" + pool), Not(HasSubstr("pad_end")));
}

TEST(CaseText, OutputSizes) {
  const auto y = [](const char* text) { return ShapeOf(ParseCase(text), Role::kY); };
  EXPECT_EQ(y("conv n=2 c=4 k=6 in=13x10 kernel=3x2 stride=2x1 pad=1x0 dilation=2x1 groups=2"),
            (Dims{2, 6, 6, 9}));
  EXPECT_EQ(y("deconv n=1 c=1 k=1 in=5 kernel=3 stride=2 pad=1 output_pad=1"), (Dims{1, 1, 10}));
  // The fourth window would start after the input.
  EXPECT_EQ(y("pool mode=max n=1 c=1 in=5 kernel=2 stride=2 pad=1 ceil=1"), (Dims{1, 1, 3}));
}

TEST(CaseText, BadInputNamesKeyAndValue) {
  const std::string conv = "conv n=1 c=4 k=4 in=8x8 ";
  const std::vector<std::pair<std::string, std::string>> errors = {
      {conv + "kernel=3 strid=2", "strid=2: unknown key"},
      {conv + "kernal=3", "kernal=3: unknown key"},
      {conv, "conv needs kernel="},
      {conv + "kernel=3 stride=0", "stride=0x0: must be at least 1"},
      {conv + "kernel=3 groups=3", "groups=3: must divide c=4"},
      {conv + "kernel=9", "kernel=9 leaves no output for in=8"},
      {conv + "kernel=1x1x1", "kernel=1x1x1: needs one number"},
      {conv + "kernel=3 kernel=3", "given twice"},
      {conv + "kernel=3.5", "kernel=3.5: expected a whole number"},
      {conv + "kernel=3 dtype=f8", "dtype=f8: must be one of"},
      {conv + "kernel=3 x_strides=1x1x1x1", "x_strides=1x1x1x1: makes elements"},
      {conv + "kernel=3 pad=99999999999999999999", "pad=99999999999999999999: overflows"},
      {conv + "kernel=3 pad=-9223372036854775808", "overflow"},
      {"conv n=4000000000 c=4000000000 k=1 in=9 kernel=1", "n=4000000000 c=4000000000"},
      {"pool mode=max n=1 c=1 in=4 kernel=global pad=1", "kernel=global: takes no"},
      {"pool mode=max n=1 c=1 in=4 kernel=1 k=2", "k=2: unknown key"},
      {"lrn n=1 c=1 in=1x1x1x1 size=3", "in=1x1x1x1: must have 1 to 3 axes"},
      {"dropout n=1 c=1 in=1 p=nan", "p=nan: must be from 0 to 1"},
      {"matmul n=1", "'matmul': a case starts with"},
  };
  for (const auto& [text, message] : errors) {
    EXPECT_THAT([&] { ParseCase(text); }, ThrowsMessage<InputError>(HasSubstr(message))) << text;
  }
}

TEST(BackendSpec, ParsesPrintsAndRefuses) {
  const BackendSpec spec = ParseBackendSpec("onednn:threads=4,impl=jit:avx2");
  EXPECT_EQ(ToString(spec), "onednn:impl=jit:avx2,threads=4");
  EXPECT_EQ(IntegerOption(spec, "threads", 1, 8), 4);
  EXPECT_THROW(IntegerOption(spec, "threads", 1, 3), InputError);
  EXPECT_THROW(RequireKnownOptions(spec, {"isa"}), InputError);
  EXPECT_THROW(ParseBackendSpec("onednn:threads"), InputError);
}

}  // namespace
}  // namespace convcheck
