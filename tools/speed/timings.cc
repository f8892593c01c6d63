#include "tools/speed/timings.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "core/case_text.h"
#include "device/registry.h"
#include "harness/checker.h"
#include "harness/fill.h"
#include "harness/timed_buffers.h"
#include "reference/reference.h"

namespace convcheck {
namespace {

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

double TimeProcess(const std::vector<std::string>& arguments) {
  std::vector<std::string> copies = arguments;
  std::vector<char*> argv(copies.size() + 1);
  for (size_t i = 0; i < copies.size(); ++i) argv[i] = copies[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::shared_ptr<void> free_actions(&actions, posix_spawn_file_actions_destroy);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

  const double start = Now();
  pid_t pid = 0;
  int status = 0;
  if (posix_spawn(&pid, argv[0], &actions, nullptr, argv.data(), environ) != 0 ||
      waitpid(pid, &status, 0) != pid || status != 0) {
    throw std::runtime_error(fmt::format("this failed: {}", fmt::join(arguments, " ")));
  }
  return Now() - start;
}

double TimeLibrary(const BackendSpec& spec, const std::vector<Case>& cases) {
  const std::unique_ptr<Backend> backend = MakeBackend(spec);
  TimedBuffers buffers("creating the primitive");
  double seconds = 0;
  for (const Case& problem : cases) {
    buffers.Place(problem);
    seconds += buffers.Seconds([&] { backend->Implementations(problem).front().run(buffers); });
  }
  return seconds;
}

double TimeReference(const std::vector<Case>& cases) {
  double seconds = 0;
  for (const Case& problem : cases) {
    const Tensors inputs =
        MakeInputs(problem, Fill::kExact, LimitsFor(problem, PlainNumerics(problem)));
    seconds -= Now();
    reference::Evaluate(problem, inputs);
    seconds += Now();
  }
  return seconds;
}

TimeSplit SplitOfChecks(const BackendSpec& spec, const std::vector<Case>& cases) {
  Checker checker(spec);
  TimeSplit split;
  for (const Case& problem : cases) {
    const Result result = checker.Check(problem).front();
    if (result.outcome.verdict != Verdict::kPass) {
      throw std::runtime_error(fmt::format("{}: {}", ToString(problem), result.outcome.detail));
    }
    split.fill += result.seconds.fill;
    split.library += result.seconds.library;
    split.oracle += result.seconds.oracle;
    split.compare += result.seconds.compare;
  }
  return split;
}

}  // namespace convcheck
