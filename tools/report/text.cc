#include "tools/report/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/case_text.h"

namespace convcheck::text {
namespace {

std::string Counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string WhatHappened(const Result& result) {
  std::string text = result.outcome.detail;
  if (IsFinding(result.outcome.verdict) && result.fill != Fill::kAll) {
    text += fmt::format(" [{} data]", Name(result.fill));
  }
  return text;
}

std::string Remarks(const Observation& seen, std::span<const KnownBug> known) {
  const Result& result = seen.result;
  std::string text = WhatHappened(result);
  if (!result.outcome.where.empty()) text += "; " + result.outcome.where;
  if (!result.confirmed) text += "; did not repeat";
  if (const KnownBug* bug = FindKnownBug(known, SituationOf(seen))) {
    text = fmt::format("known bug {}: {}", bug->id, text);
  }
  return text;
}

std::string OneFinding(const Finding& finding, size_t number) {
  const Observation& minimal = finding.minimal;
  const Result& result = minimal.result;
  const KnownBug* recorded = FindKnownBug(BuiltInBugs(), SituationOf(minimal));
  std::string text = fmt::format(
      "\nFinding {}: {} in {}, {} {}, {}\n  {}\n", number, Name(result.outcome.verdict),
      result.impl.name.empty() ? "the backend" : ToString(result.impl), minimal.backend.library,
      minimal.backend.version, Counted(finding.failures, "failure"),
      ReplayCommand(minimal, recorded != nullptr));
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += fmt::format("  {:<10} {}\n", label, value);
  };
  add("what:", WhatHappened(result));
  add("where:", result.outcome.where);
  add("when:", finding.conditions);
  add("passes on:", fmt::format("{}", fmt::join(finding.clean_siblings, ", ")));
  if (recorded != nullptr) add("known as:", recorded->id);
  if (finding.original.problem != minimal.problem)
    add("found as:", ToString(finding.original.problem));
  if (!result.confirmed) {
    add("note:", "it did not repeat in a fresh worker");
    for (const std::string& earlier : result.ran_before) add("after:", earlier);
  }
  return text;
}

std::string OneTally(const BackendTally& tally) {
  std::string text = fmt::format("\n{} {} on {}: {} of {} judged, on {}\n  {} passed, {} failed",
                                 tally.info.library, tally.info.version, tally.info.device,
                                 tally.cases_judged, Counted(tally.cases, "case"),
                                 Counted(std::ssize(tally.judged_by_impl), "implementation"),
                                 tally.passes, tally.new_failures);
  if (tally.inconclusive > 0) text += fmt::format(", {} inconclusive", tally.inconclusive);
  text += '\n';
  for (const auto& [id, count] : tally.known)
    text += fmt::format("  {:>7} known bug {}\n", count, id);
  for (const auto& [kind, count] : tally.unsupported) {
    text += fmt::format("  {:>7} unsupported, {}: {}\n", count, Name(kind.first), kind.second);
  }
  return text;
}

}  // namespace

std::string Backend(const BackendInfo& backend) {
  return fmt::format("{} ({}{}{})", ToString(backend.spec), backend.library,
                     backend.version.empty() ? "" : " ", backend.version);
}

std::string Results(std::span<const Observation> results, std::span<const KnownBug> known) {
  struct Line {
    std::string name;
    Verdict verdict;
    std::string remarks;
    std::vector<std::string> variants;
  };
  std::vector<Line> lines;
  for (const Observation& seen : results) {
    const Line line{seen.result.impl.name, seen.result.outcome.verdict, Remarks(seen, known), {}};
    auto same = std::ranges::find_if(lines, [&](const Line& other) {
      return other.name == line.name && other.verdict == line.verdict &&
             other.remarks == line.remarks &&
             other.variants.empty() == seen.result.impl.variant.empty();
    });
    if (same == lines.end()) same = lines.insert(same, line);
    if (!seen.result.impl.variant.empty()) same->variants.push_back(seen.result.impl.variant);
  }
  std::string text =
      fmt::format("{}\n  {}\n", ToString(results[0].problem), Backend(results[0].backend));
  for (const Line& line : lines) {
    const ImplId impl{line.name, fmt::format("{}", fmt::join(line.variants, "; "))};
    text += fmt::format("    {:<16} {}{}{}\n", Name(line.verdict), ToString(impl),
                        line.name.empty() || line.remarks.empty() ? "" : ": ", line.remarks);
  }
  return text;
}

std::string Findings(std::span<const Finding> findings) {
  std::string text;
  for (size_t i = 0; i < findings.size(); ++i) text += OneFinding(findings[i], i + 1);
  return text;
}

std::string Summary(const CampaignReport& report) {
  std::string text;
  std::vector<std::string> idle;
  for (const BackendTally& tally : report.tallies) {
    if (tally.cases > 0) text += OneTally(tally);
    if (tally.cases_judged == 0) idle.push_back(tally.info.spec.name);
  }
  text += report.interrupted ? "\nInterrupted. " : "\n";
  if (!report.findings.empty())
    return text + Counted(std::ssize(report.findings), "finding") + ".\n";
  if (idle.size() == report.tallies.size()) return text + "Nothing was checked.\n";
  if (!idle.empty())
    return text + fmt::format("Nothing was checked on {}.\n", fmt::join(idle, ", "));
  return text + "Nothing new found.\n";
}

}  // namespace convcheck::text
