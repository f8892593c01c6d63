#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/error.h"
#include "harness/interrupt.h"
#include "properties/generator.h"
#include "tools/cli/check_commands.h"
#include "tools/cli/output.h"
#include "tools/cli/run_options.h"
#include "tools/golden/save_known.h"
#include "tools/golden/version_table.h"
#include "tools/report/json_lines.h"

namespace convcheck {
namespace {

constexpr double kDefaultSeconds = 60;

struct FuzzOptions {
  std::vector<std::string> ops;
  std::vector<std::string> dirs;
  std::vector<std::string> dtypes;
  uint64_t seed = 0;
  std::optional<int64_t> cases;
  std::optional<double> seconds;
  std::string shard = "0/1";
  bool no_shrink = false;
  CampaignOptions campaign;
};

// Keeps the chosen values, with the weights that they have in the domain.
template <NamedEnum Enum>
void Restrict(std::string_view flag, const std::vector<std::string>& lists,
              std::vector<Enum>& values) {
  if (lists.empty()) return;
  std::vector<Enum> kept;
  for (const std::string& list : lists) {
    for (const std::string_view name : absl::StrSplit(list, ',')) {
      const auto count = std::ranges::count(values, FromName<Enum>(name));
      if (count == 0) {
        std::string names;
        for (const Enum value : AllValues<Enum>()) {
          if (std::ranges::count(values, value) > 0) names += fmt::format(" {}", Name(value));
        }
        throw InputError(fmt::format("{} {}: must be one of{}", flag, name, names));
      }
      kept.insert(kept.end(), count, *FromName<Enum>(name));
    }
  }
  values = kept;
}

struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;
};

Shard ParseShard(const std::string& text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  Shard shard;
  if (!absl::SimpleAtoi(parts.first, &shard.index) ||
      !absl::SimpleAtoi(parts.second, &shard.count) || shard.index >= shard.count ||
      shard.count > UINT32_MAX) {
    throw InputError(fmt::format("--shard {}: expected I/N, with I from 0 to N-1", text));
  }
  return shard;
}

Domain DomainOf(const FuzzOptions& options) {
  if (options.cases && options.seconds) throw InputError("give --cases or --seconds, not both");
  if (options.cases && *options.cases < 1) {
    throw InputError(fmt::format("--cases {}: must be at least 1", *options.cases));
  }
  if (options.seconds && (std::isnan(*options.seconds) || *options.seconds <= 0)) {
    throw InputError(fmt::format("--seconds {}: must be more than 0", *options.seconds));
  }
  Domain domain = WithDropout({});
  Restrict("--op", options.ops, domain.ops);
  Restrict("--dir", options.dirs, domain.dirs);
  Restrict("--dtype", options.dtypes, domain.dtypes);
  return domain;
}

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// A terminal gets one line that changes, and a log a line now and then.
class ProgressLine {
 public:
  ~ProgressLine() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void Update(std::span<const BackendTally> tallies, size_t groups) {
    const double seconds = stopwatch_.Seconds();
    if (seconds - shown_at_ < (on_terminal_ ? 0.25 : 10)) return;
    shown_at_ = seconds;
    int64_t passes = 0;
    for (const BackendTally& tally : tallies) passes += tally.passes;
    fmt::print(stderr, "{}{:.0f} s: {} cases, {} checks passed, {} kinds of new failure{}",
               on_terminal_ ? "\r" : "", seconds, tallies.front().cases, passes, groups,
               on_terminal_ ? "\033[K" : "\n");
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Stopwatch stopwatch_;
  double shown_at_ = 0;
};

CampaignReport Search(const FuzzOptions& options, VersionTable& versions, KnownBugWriter& writer) {
  const Domain domain = DomainOf(options);
  const Shard shard = ParseShard(options.shard);
  Campaign campaign = CampaignOf(options.campaign);
  campaign.vary_threads = true;
  campaign.investigate = !options.no_shrink;
  const Stopwatch stopwatch;
  campaign.next = [&](uint64_t position) -> std::optional<Sample> {
    const uint64_t index = position * shard.count + shard.index;
    const bool over = options.cases
                          ? index >= static_cast<uint64_t>(*options.cases)
                          : stopwatch.Seconds() >= options.seconds.value_or(kDefaultSeconds);
    if (over) return std::nullopt;
    return Draw(domain, options.seed, index);
  };
  ProgressLine progress;
  campaign.on_progress = [&](auto tallies, size_t groups) { progress.Update(tallies, groups); };
  // A known bug is a finding too: in JSON its first case stands for it.
  std::vector<const KnownBug*> shown;
  campaign.on_results = [&](std::span<const Observation> results) {
    for (const Observation& seen : results) {
      const KnownBug* bug = FindKnownBug(campaign.known, SituationOf(seen));
      if (!options.campaign.json || bug == nullptr || std::ranges::count(shown, bug) > 0) continue;
      shown.push_back(bug);
      PrintResult(json::Results({&seen, 1}, campaign.known));
    }
  };
  versions.Watch(campaign);
  writer.Watch(campaign);
  return RunCampaign(campaign);
}

ExitCode Fuzz(const FuzzOptions& options) {
  CatchInterrupts();
  VersionTable versions;
  KnownBugWriter writer(options.campaign.save_known);
  const CampaignReport report = Search(options, versions, writer);
  if (!options.campaign.json) PrintResult(versions.Text());
  PrintReport(report, /*with_findings=*/true, options.campaign.json);
  fmt::print(stderr, "{}", writer.Save(report.findings));
  return ExitCodeOf(report, options.campaign);
}

}  // namespace

Command FuzzCommand() {
  auto options = std::make_shared<FuzzOptions>();
  return {.name = "fuzz",
          .summary = "Generate cases, check them, and shrink and explain what fails",
          .example = "convcheck fuzz --op conv --backend onednn:isa=avx2 --seconds 120",
          .flags = WithCampaignFlags(
              {{"--op", "Only these operators: conv,deconv,pool,lrn,dropout", &options->ops},
               {"--dir", "Only these directions: fwd,bwd_data,bwd_weights", &options->dirs},
               {"--dtype", "Only these types: f32,f64,f16,bf16,s8,u8", &options->dtypes},
               {"--seed", "Chooses the sequence of cases (default 0)", &options->seed},
               {"--cases", "Stop after this many cases", &options->cases},
               {"--seconds", "Start no case after this time (default 60)", &options->seconds},
               {"--shard", "I/N: take every N-th case, starting at I, from 0", &options->shard},
               {"--no-shrink", "Report failures as they were drawn", &options->no_shrink}},
              options->campaign),
          .run = [options] { return Fuzz(*options); }};
}

}  // namespace convcheck
