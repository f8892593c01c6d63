#include "tools/speed/timings.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "core/case_text.h"
#include "core/checked.h"
#include "device/registry.h"
#include "harness/checker.h"
#include "harness/feed.h"
#include "reference/reference.h"

namespace convcheck {
namespace {

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Hands out one reused block of memory, and stops the clock for the steps that are not the
// library's creation or its kernel.
class TimedBuffers final : public Buffers {
 public:
  void Prepare(const Case& problem) {
    used_ = 0;
    const Feed feed = ExactFeed(problem, LimitsFor(problem, PlainNumerics(problem)));
    for (const Role role : OutputRoles(problem)) Place(problem, role);
    for (const Role role : InputRoles(problem)) feed(role, Place(problem, role));
    since_ = Now();
    counts_ = true;
  }

  const TensorView& Tensor(Role role) override { return tensors_.at(role); }

  std::span<std::byte> Allocate(std::string_view, int64_t bytes, int64_t) override {
    const auto base = static_cast<int64_t>(reinterpret_cast<uintptr_t>(memory_.data()));
    const int64_t start = RoundUp(base + used_, kAlignment) - base;
    used_ = start + bytes;
    if (used_ > std::ssize(memory_)) throw std::runtime_error("a case is too large to be timed");
    return std::span(memory_).subspan(start, bytes);
  }

  void Announce(std::string_view step) override {
    const double now = Now();
    if (counts_) seconds_ += now - since_;
    since_ = now;
    counts_ = step.empty() || step == "creating the primitive";
  }

  double Seconds() const { return seconds_; }

 private:
  static constexpr int64_t kAlignment = 4096;

  const TensorView& Place(const Case& problem, Role role) {
    const TensorSpec spec = SpecOf(problem, role);
    return tensors_[role] = {spec, Allocate("", SpanInBytes(spec), kAlignment).data()};
  }

  std::vector<std::byte> memory_ = std::vector<std::byte>(size_t{128} << 20);
  int64_t used_ = 0;
  std::map<Role, TensorView> tensors_;
  bool counts_ = false;
  double since_ = 0;
  double seconds_ = 0;
};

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
  TimedBuffers buffers;
  for (const Case& problem : cases) {
    buffers.Prepare(problem);
    const std::vector<Implementation> implementations = backend->Implementations(problem);
    implementations.front().run(buffers);
    buffers.Announce("done");
  }
  return buffers.Seconds();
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
