// The calling code of `cuda` and `hip`, with the real compilers and a stand-in driver. It says
// nothing about how the kernels run on a GPU.

#include <gtest/gtest.h>

#include <cstdlib>

#include "properties/kernels/checks.h"

namespace convcheck::kernels {
namespace {

void ExpectPassesOnStandIn(const char* backend, const char* compiler_variable) {
  const char* compiler = std::getenv(compiler_variable);
  const char* driver = std::getenv("STAND_IN_DRIVER");
  if (driver == nullptr) GTEST_SKIP() << "STAND_IN_DRIVER is not set; Bazel sets it";
  if (compiler == nullptr || *compiler == '\0') {
    GTEST_SKIP() << compiler_variable << " was not found; tools/environments/ can install it";
  }
  Checker checker({backend, {{"driver", driver}, {"rtc", compiler}}});
  for (const char* problem :
       {"conv dir=bwd_data layout=nhwc dtype=f16 n=2 c=3 k=3 groups=3 in=6x5 kernel=3 pad=1",
        "conv dir=bwd_weights n=2 c=2 k=4 groups=2 in=9x9 kernel=2 bias=1",
        "pool mode=max dir=bwd_data n=1 c=2 in=24x24 kernel=global x_offset=1",
        "dropout dir=bwd_data dtype=bf16 n=2 c=3 in=7 p=0.5"}) {
    ExpectPasses(checker, problem);
  }
}

TEST(StandInDriver, RunsCudaCallingCode) { ExpectPassesOnStandIn("cuda", "NVRTC"); }
TEST(StandInDriver, RunsHipCallingCode) { ExpectPassesOnStandIn("hip", "HIPRTC"); }

}  // namespace
}  // namespace convcheck::kernels
