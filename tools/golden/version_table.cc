#include "tools/golden/version_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/case_text.h"
#include "tools/report/text.h"

namespace convcheck {
namespace {

// A longer run shows only the cases that fail, and only the first of those.
constexpr int64_t kMostCasesShownWhole = 20;
constexpr int64_t kMostFailingRows = 100;

bool ComparesVersions(const std::vector<BackendSpec>& backends) {
  return std::ranges::any_of(backends, [&](const BackendSpec& one) {
    return std::ranges::any_of(backends, [&](const BackendSpec& other) {
      return one.name == other.name && TextOption(one, "lib") != TextOption(other, "lib");
    });
  });
}

// Of a case's implementations, the one that stands for them all ranks highest.
int Rank(const Observation& seen, std::span<const KnownBug> known) {
  const Verdict verdict = seen.result.outcome.verdict;
  if (IsFinding(verdict)) return FindKnownBug(known, SituationOf(seen)) == nullptr ? 4 : 3;
  if (verdict == Verdict::kPass) return 2;
  return verdict == Verdict::kInconclusive ? 1 : 0;
}

}  // namespace

void VersionTable::Watch(Campaign& campaign) {
  if (!ComparesVersions(campaign.backends)) return;
  width_ = campaign.backends.size();
  campaign.on_results = [this, &campaign,
                         before = campaign.on_results](std::span<const Observation> results) {
    if (before) before(results);
    Add(results, campaign.known);
  };
}

// A campaign reports each case on every backend in turn.
void VersionTable::Add(std::span<const Observation> results, std::span<const KnownBug> known) {
  const Observation& worst = *std::ranges::max_element(
      results, {}, [&](const Observation& seen) { return Rank(seen, known); });
  const Verdict verdict = worst.result.outcome.verdict;
  const bool is_known = FindKnownBug(known, SituationOf(worst)) != nullptr;
  if (columns_.size() < width_) columns_.push_back(worst.backend);
  next_.cells.push_back(fmt::format("{}{}", Name(verdict), is_known ? " (known)" : ""));
  next_.fails = next_.fails || IsFinding(verdict);
  if (next_.cells.size() < width_) return;

  Row row = std::exchange(next_, {});
  row.problem = ToString(worst.problem);
  failing_cases_ += row.fails ? 1 : 0;
  if (++cases_ == kMostCasesShownWhole + 1) {
    std::erase_if(rows_, [](const Row& each) { return !each.fails; });
  }
  if (cases_ <= kMostCasesShownWhole || (row.fails && failing_cases_ <= kMostFailingRows)) {
    rows_.push_back(std::move(row));
  }
}

// The version, and the backend's place on the command line if that is not enough.
std::vector<std::string> VersionTable::Headings() const {
  std::vector<std::string> headings;
  for (const BackendInfo& column : columns_) {
    const bool is_unique = !column.version.empty() &&
                           std::ranges::count(columns_, column.version, &BackendInfo::version) == 1;
    headings.push_back(is_unique ? column.version
                                 : fmt::format("{}#{}", column.version, headings.size() + 1));
  }
  return headings;
}

std::string VersionTable::Text() const {
  if (cases_ == 0) return "";
  std::vector<Row> rows = {{.cells = Headings(), .problem = "case"}};
  rows.insert(rows.end(), rows_.begin(), rows_.end());
  std::vector<size_t> widths(width_);
  for (const Row& row : rows) {
    for (size_t i = 0; i < width_; ++i) widths[i] = std::max(widths[i], row.cells[i].size());
  }
  std::string table = "\nBy version:\n";
  for (const Row& row : rows) {
    for (size_t i = 0; i < width_; ++i) table += fmt::format("  {:<{}}", row.cells[i], widths[i]);
    table += fmt::format("  {}\n", row.problem);
  }
  if (std::ssize(rows_) < cases_) {
    table += fmt::format("  Not shown: {} that fail somewhere, and {} that fail nowhere.\n",
                         failing_cases_ - std::ssize(rows_), cases_ - failing_cases_);
  }
  for (size_t i = 0; i < width_; ++i) {
    if (rows[0].cells[i] == columns_[i].version) continue;
    table += fmt::format("  #{} is {}\n", i + 1, text::Backend(columns_[i]));
  }
  return table;
}

}  // namespace convcheck
