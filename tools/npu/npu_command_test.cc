#include "tools/npu/npu_command.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

namespace convcheck {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSmall =
    "conv dir=bwd_weights dtype=f16 n=2 c=20 k=24 in=9x11 kernel=3 pad=1";

struct Answer {
  int exit_code = 0;
  std::string out;
  std::string errors;
};

Answer Simulate(const std::vector<std::string>& arguments) {
  std::vector<const char*> argv = {"convcheck", "npu", "simulate"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int exit_code = RunCommandLine({NpuCommand()}, static_cast<int>(argv.size()), argv.data());
  return {exit_code, testing::internal::GetCapturedStdout(),
          testing::internal::GetCapturedStderr()};
}

std::string FileWith(const std::string& name, const std::string& text) {
  std::string path = testing::TempDir() + name;
  std::ofstream(path) << text;
  return path;
}

std::string Contents(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string StridedPointwise(const std::string& width) {
  return "conv dir=bwd_weights dtype=f16 n=1 c=16 k=16 in=3x" + width + " kernel=1 stride=2";
}

TEST(NpuSimulate, NotFittingIsAnAnswer) {
  const Answer over =
      Simulate({"--dry-run", "--json", "--kernel", "dw3d", StridedPointwise("5457")});
  EXPECT_EQ(over.exit_code, 0);
  EXPECT_THAT(over.out,
              AllOf(HasSubstr(R"("fits":false)"), HasSubstr(R"("peak_bytes":{"L1":524384,)"),
                    HasSubstr(R"("buffer":"L1","need":524384,"capacity":524288)")));
  const Answer full =
      Simulate({"--dry-run", "--json", "--kernel", "dw3d", StridedPointwise("5456")});
  EXPECT_THAT(full.out,
              AllOf(HasSubstr(R"("fits":true)"), HasSubstr(R"("touched_bytes":{"L1":524288,)")));
}

TEST(NpuSimulate, ComparesValuesUnlessItIsADryRun) {
  EXPECT_THAT(Simulate({kSmall}).out,
              AllOf(HasSubstr("verdict: pass"), HasSubstr("GM > L1"), HasSubstr("cube lane use")));
  EXPECT_THAT(Simulate({kSmall, "--dry-run"}).out,
              AllOf(Not(HasSubstr("verdict")), HasSubstr("GM > L1")));
}

TEST(NpuSimulate, SaysWhenACaseIsTooLargeToRun) {
  const std::string huge = "conv dtype=f16 n=1 c=1 k=1 in=1000000x1000000000000 kernel=3";
  EXPECT_THAT(
      Simulate({huge, "--dry-run", "--json"}).out,
      AllOf(HasSubstr(R"("fits":true,"depth":"allocation")"), HasSubstr("no instruction was run")));
  EXPECT_EQ(Simulate({huge}).exit_code, 2);
}

TEST(NpuSimulate, RunsTheSavedPlanAlike) {
  const std::string path = testing::TempDir() + "saved.json";
  const Answer tiled = Simulate({kSmall, "--json", "--deterministic", "--save-plan", path});
  EXPECT_THAT(tiled.out, HasSubstr(R"("deterministic":true)"));
  EXPECT_EQ(Simulate({kSmall, "--json", "--plan", path}).out, tiled.out);
}

TEST(NpuSimulate, CatchesATilerThatReservesTooLittle) {
  const std::string plan = FileWith(
      "short.json",
      R"({"version":1,"kernel":"dw3d","tile_m":16,"tile_k":16,"tile_n":16,"l1b_bytes":1056})");
  const Answer answer = Simulate({kSmall, "--plan", plan});
  EXPECT_EQ(answer.exit_code, 1);
  EXPECT_THAT(answer.out, AllOf(HasSubstr("verdict: out_of_bounds"), HasSubstr("overrun slab B")));
}

TEST(NpuSimulate, TracesInstructions) {
  EXPECT_THAT(Simulate({kSmall, "--trace", "--dry-run"}).out,
              AllOf(HasSubstr("phase 0 core 0: load3d L1+"), HasSubstr("atomic_add")));
}

TEST(NpuSimulate, DrawsAUsersChipWithItsNameAsText) {
  const std::string chip =
      FileWith("chip.json", R"({"version":1,"name":"<a&b>","base":"910b2","l1_bytes":1024})");
  const std::string svg = testing::TempDir() + "tiles.svg";
  EXPECT_EQ(Simulate({kSmall, "--chip", chip, "--kernel", "dw3d", "--svg", svg}).exit_code, 0);
  EXPECT_THAT(Contents(svg), AllOf(HasSubstr("&lt;a&amp;b&gt;"), HasSubstr("of 1024 bytes: "),
                                   HasSubstr("a plane of dy, 9 x 11")));
}

TEST(NpuSimulate, NamesTheCauseOfBadInput) {
  const auto expect = [](const std::vector<std::string>& arguments, int exit_code,
                         const char* cause) {
    const Answer answer = Simulate(arguments);
    EXPECT_EQ(answer.exit_code, exit_code) << cause;
    EXPECT_THAT(answer.errors, HasSubstr(cause));
  };
  expect({kSmall, "--chip", "911"}, 2, "910b2");
  expect({kSmall, "--kernel", "fwd"}, 2, "dw2d does");
  expect({kSmall, "--plan", testing::TempDir()}, 2, "cannot be read");
  expect({kSmall, "--svg", testing::TempDir()}, 2, "cannot be written");
  expect({"lrn n=1 c=4 in=4 size=3"}, 3, "no lrn kernel");
  expect({"conv n=1 c=4 k=4 in=4 kernel=1", "--chip", "910A"}, 3, "does not take f32");
}

}  // namespace
}  // namespace convcheck
