#include "tools/export/bug_report.h"

#include <gmock/gmock.h>

#include "core/case_text.h"
#include "tools/formats/read.h"

namespace convcheck {
namespace {

using testing::HasSubstr;

Finding Overrun() {
  const Observation original{
      .problem =
          ParseCase("conv dir=bwd_weights layout=nhwc n=32 c=4 k=8 in=32x32 kernel=1 stride=2"),
      .backend = {ParseBackendSpec("onednn:isa=avx2,threads=1"), "oneDNN", "3.13.4", "Some `CPU`"},
      .result = {.impl = {"jit_1x1:avx2"},
                 .outcome = {Verdict::kOutOfBounds, "wrote 4 bytes after the ``` scratchpad"}}};
  Finding finding{original, original, "fails for c 1..7; any n", {"ref:any"}};
  finding.minimal.problem.n = 1;
  return finding;
}

TEST(BugReport, IsComplete) {
  const std::string report = BugReport(Overrun(), nullptr);
  for (const char* part : {
           "# `oneDNN jit_1x1:avx2`: out of bounds in conv bwd_weights\n",
           "- Library: `oneDNN 3.13.4`\n- Device: `` Some `CPU` ``\n",
           "- Instruction set: `avx2`\n- Threads: `1`\n",
           "## Expected\n\nNo access outside",
           "````text\nout_of_bounds: wrote 4 bytes after the ``` scratchpad\n````\n",
           "fails for c 1..7\nany n\n",
           "pass it: `ref:any`",
           "OMP_NUM_THREADS=1 ./benchdnn --conv",
           "const std::string name = \"jit_1x1:avx2\";",
       }) {
    EXPECT_THAT(report, HasSubstr(part));
  }
  EXPECT_THAT(CasesInText(report),
              testing::ElementsAre(Overrun().minimal.problem, Overrun().original.problem));
}

TEST(BugReport, SaysWhatItCouldNotDo) {
  Finding finding = Overrun();
  finding.minimal.problem.x.offset = 1;
  finding.minimal.result.confirmed = false;
  const std::string report = BugReport(finding, nullptr);
  EXPECT_THAT(report, HasSubstr("did not repeat"));
  EXPECT_THAT(report, HasSubstr("benchdnn cannot express the case"));
}

}  // namespace
}  // namespace convcheck
