#include "properties/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "harness/interrupt.h"

namespace convcheck {
namespace {

// How far the jobs may run ahead of a slow case, which bounds the results that wait in memory.
constexpr uint64_t kMostWaiting = 4096;

using CaseResults = std::vector<std::vector<Observation>>;  // for each backend

struct Group {
  size_t backend = 0;
  Finding finding;
};

std::string GroupKey(size_t backend, const Observation& seen) {
  const Case& problem = seen.problem;
  const Outcome& outcome = seen.result.outcome;
  return fmt::format("{} {} {} {} {} {} {} {}", backend, seen.result.impl.name, Name(problem.op),
                     Name(problem.dir), Name(problem.dtype), Name(outcome.verdict), outcome.buffer,
                     seen.result.confirmed);
}

// One fault often shows in several dtypes and with several symptoms.
bool ShareACause(const Group& a, const Group& b) {
  const auto shape = [](const Group& group) {
    Case problem = group.finding.minimal.problem;
    problem.dtype = DType::kF32;
    problem.out_dtype.reset();
    return problem;
  };
  return a.backend == b.backend &&
         a.finding.minimal.result.impl.name == b.finding.minimal.result.impl.name &&
         shape(a) == shape(b);
}

class Runner {
 public:
  explicit Runner(const Campaign& campaign) : campaign_(campaign) {
    report_.tallies.resize(campaign.backends.size());
  }

  void RunJob() {
    try {
      CheckerPool pool(campaign_.limits);
      while (const std::optional<std::pair<uint64_t, Sample>> next = Claim()) {
        for (Group* group : Commit(next->first, CheckEverywhere(next->second, pool))) {
          Finding finding = Investigate(group->finding.original, campaign_.known, campaign_.limits);
          const std::scoped_lock lock(mutex_);
          finding.failures = group->finding.failures;
          group->finding = std::move(finding);
        }
      }
    } catch (const Interrupted&) {
      Stop(nullptr);
    } catch (...) {
      Stop(std::current_exception());
    }
  }

  CampaignReport Finish() {
    if (error_) std::rethrow_exception(error_);
    // After an interruption, finished cases may be waiting behind one that is not.
    for (const auto& [position, results] : waiting_) Absorb(results);
    std::vector<Group> joined;
    for (const Group& group : groups_) {
      const auto same = std::ranges::find_if(
          joined, [&](const Group& other) { return ShareACause(group, other); });
      if (same == joined.end()) {
        joined.push_back(group);
      } else {
        same->finding.failures += group.finding.failures;
      }
    }
    for (const Group& group : joined) report_.findings.push_back(group.finding);
    report_.interrupted = interrupt_requested;
    return report_;
  }

 private:
  void Stop(const std::exception_ptr& error) {
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = error;
    over_ = true;
    advanced_.notify_all();
  }

  std::optional<std::pair<uint64_t, Sample>> Claim() {
    std::unique_lock lock(mutex_);
    advanced_.wait(lock, [&] { return over_ || claimed_ - committed_ < kMostWaiting; });
    ThrowIfInterrupted();
    const std::optional<Sample> sample = over_ ? std::nullopt : campaign_.next(claimed_);
    over_ = !sample;
    if (over_) return std::nullopt;
    return std::pair(claimed_++, *sample);
  }

  CaseResults CheckEverywhere(const Sample& sample, CheckerPool& pool) const {
    CaseResults all;
    for (const BackendSpec& backend : campaign_.backends) {
      Checker& checker =
          campaign_.vary_threads ? pool.For(backend, sample.threads) : pool.For(backend);
      std::vector<Observation>& results = all.emplace_back();
      for (Result& result : checker.Check(sample.problem)) {
        results.push_back({sample.problem, checker.Info(), std::move(result)});
      }
    }
    return all;
  }

  // Returns the groups that the caller is to investigate.
  std::vector<Group*> Commit(uint64_t position, CaseResults results) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace(position, std::move(results));
    const size_t old_groups = groups_.size();
    for (; waiting_.contains(committed_); ++committed_)
      Absorb(waiting_.extract(committed_).mapped());
    advanced_.notify_all();
    if (campaign_.on_progress) campaign_.on_progress(report_.tallies, groups_.size());
    std::vector<Group*> fresh;
    for (size_t i = old_groups; campaign_.investigate && i < groups_.size(); ++i)
      fresh.push_back(&groups_[i]);
    return fresh;
  }

  void Absorb(const CaseResults& all) {
    for (size_t backend = 0; backend < all.size(); ++backend) {
      report_.tallies[backend].info = all[backend].front().backend;
      Count(all[backend], campaign_.known, report_.tallies[backend]);
      if (campaign_.on_results) campaign_.on_results(all[backend]);
      for (const Observation& seen : all[backend]) {
        if (!IsFinding(seen.result.outcome.verdict) ||
            FindKnownBug(campaign_.known, SituationOf(seen)) != nullptr) {
          continue;
        }
        const auto [entry, is_new] = group_of_.try_emplace(GroupKey(backend, seen), groups_.size());
        if (is_new)
          groups_.push_back({backend, {.original = seen, .minimal = seen, .failures = 0}});
        ++groups_[entry->second].finding.failures;
      }
    }
  }

  const Campaign& campaign_;
  std::mutex mutex_;
  std::condition_variable advanced_;
  uint64_t claimed_ = 0;
  uint64_t committed_ = 0;
  bool over_ = false;
  std::exception_ptr error_;
  std::map<uint64_t, CaseResults> waiting_;
  std::deque<Group> groups_;  // which keeps them in place while jobs investigate
  std::map<std::string, size_t> group_of_;
  CampaignReport report_;
};

}  // namespace

CampaignReport RunCampaign(const Campaign& campaign) {
  Runner runner(campaign);
  {
    std::vector<std::jthread> jobs;
    jobs.reserve(campaign.jobs);
    for (int64_t i = 0; i < campaign.jobs; ++i) jobs.emplace_back([&] { runner.RunJob(); });
  }
  return runner.Finish();
}

}  // namespace convcheck
