// Every kernel, through the vendors' real compilers. Nothing runs.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <set>

#include "core/backend.h"
#include "device/kernels/compiler.h"
#include "device/kernels/simt_backend.h"

namespace convcheck::kernels {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

struct Target {
  gpu::Vendor vendor;
  const char* variable;  // holds the library's path, if the build found one
  const char* architecture;
  unsigned char elf_machine;
};

class RealCompiler : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    const char* variable = std::getenv(GetParam().variable);
    const std::string path = variable == nullptr ? "" : variable;
    try {
      compiler.emplace(GetParam().vendor, path);
    } catch (const Unavailable& reason) {
      if (!path.empty()) throw;
      GTEST_SKIP() << reason.what();
    }
  }

  std::optional<Compiler> compiler;
};

TEST_P(RealCompiler, CompilesEveryKernel) {
  const std::vector<std::string> names = AllKernelNames();
  const Compiled compiled = compiler->Compile(ProgramOf(names), GetParam().architecture);
  constexpr size_t kElfMachineOffset = 18;
  ASSERT_TRUE(compiled.image.starts_with("\177ELF"));
  EXPECT_EQ(static_cast<unsigned char>(compiled.image[kElfMachineOffset]), GetParam().elf_machine);
  EXPECT_EQ(std::set(compiled.symbols.begin(), compiled.symbols.end()).size(), names.size());
  for (const std::string& symbol : compiled.symbols) {
    EXPECT_NE(compiled.image.find(symbol), std::string::npos) << symbol;
  }
}

TEST_P(RealCompiler, PassesOnTheCompilersComplaint) {
  const Program broken = {.text = "__global__ void Broken() { misspelled(); }"};
  EXPECT_THAT([&] { compiler->Compile(broken, GetParam().architecture); },
              ThrowsMessage<std::runtime_error>(HasSubstr("misspelled")));
}

INSTANTIATE_TEST_SUITE_P(For, RealCompiler,
                         ::testing::Values(Target{gpu::Vendor::kNvidia, "NVRTC", "sm_90", 190},
                                           Target{gpu::Vendor::kAmd, "HIPRTC", "gfx90a", 224}),
                         [](const auto& target) { return target.param.architecture; });

TEST(Compiler, SaysHowToGetAMissingLibrary) {
  EXPECT_THAT([] { Compiler(gpu::Vendor::kAmd, "/nonexistent/libhiprtc.so"); },
              ThrowsMessage<Unavailable>(HasSubstr("rocm.yml")));
}

}  // namespace
}  // namespace convcheck::kernels
