#include "tools/report/json_lines.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/case_text.h"
#include "core/error.h"

namespace convcheck::json {
namespace {

using Json = nlohmann::ordered_json;

Json FromNumber(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

double ToNumber(const Json& value, const std::string& tensor) {
  if (value.is_number()) return value.get<double>();
  if (value == "nan") return NAN;
  if (value == "inf") return INFINITY;
  if (value == "-inf") return -INFINITY;
  throw InputError(fmt::format(
      "input {} holds {:.40}: expected a flat list of numbers, \"nan\", \"inf\" or \"-inf\"",
      tensor, value.dump()));
}

// Libraries' messages need not be UTF-8.
std::string Line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json Header(const Observation& seen) {
  Json object = {{"case", ToString(seen.problem)},
                 {"backend", ToString(seen.backend.spec)},
                 {"version", seen.backend.version},
                 {"impl", seen.result.impl.name}};
  if (!seen.result.impl.variant.empty()) object["variant"] = seen.result.impl.variant;
  return object;
}

Json Judged(const Observation& seen) {
  const Result& result = seen.result;
  const Outcome& outcome = result.outcome;
  Json object = Header(seen);
  object["verdict"] = Name(outcome.verdict);
  if (!outcome.detail.empty()) object["detail"] = outcome.detail;
  if (!outcome.buffer.empty()) object["buffer"] = outcome.buffer;
  if (!outcome.where.empty()) object["where"] = outcome.where;
  if (outcome.verdict == Verdict::kPass || outcome.error_over_bound > 0) {
    object["error_over_bound"] = FromNumber(outcome.error_over_bound);
  }
  if (!IsFinding(outcome.verdict)) return object;
  if (result.fill != Fill::kAll) object["fill"] = Name(result.fill);
  object["confirmed"] = result.confirmed;
  if (!result.confirmed) object["ran_before"] = result.ran_before;
  return object;
}

}  // namespace

std::string Results(std::span<const Observation> results, std::span<const KnownBug> known) {
  std::string text;
  for (const Observation& seen : results) {
    Json object = Judged(seen);
    if (const KnownBug* bug = FindKnownBug(known, SituationOf(seen))) object["known"] = bug->id;
    text += Line(object);
  }
  return text;
}

std::string Findings(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& finding : findings) {
    Json object = Judged(finding.minimal);
    const bool recorded = FindKnownBug(BuiltInBugs(), SituationOf(finding.minimal)) != nullptr;
    object["command"] = ReplayCommand(finding.minimal, recorded);
    object["conditions"] = finding.conditions;
    object["passes_on"] = finding.clean_siblings;
    object["original_case"] = ToString(finding.original.problem);
    object["original_backend"] = ToString(finding.original.backend.spec);
    object["failures"] = finding.failures;
    text += Line(object);
  }
  return text;
}

EvalRequest ParseEvalRequest(std::string_view line) {
  static constexpr int kDeepestNesting = 16;
  const auto limit_nesting = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestNesting)
      throw InputError(fmt::format("nested more than {} deep", kDeepestNesting));
    return true;
  };
  Json object;
  try {
    object = Json::parse(line, limit_nesting);
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("not a line of JSON: {:.200}", error.what()));
  }
  if (!object.is_object() || !object["case"].is_string() || !object["inputs"].is_object()) {
    throw InputError(R"(expected {"case": "...", "inputs": {"x": [...], ...}})");
  }
  EvalRequest request{.problem = ParseCase(object["case"].get<std::string>())};
  for (const auto& [name, values] : object["inputs"].items()) {
    const std::optional<Role> role = FromName<Role>(name);
    if (!role)
      throw InputError(fmt::format("input {:.40}: tensors are named {}", name, AllNames<Role>()));
    Values& tensor = request.inputs[*role];
    for (const Json& value : values) tensor.push_back(ToNumber(value, name));
  }
  return request;
}

std::string EvalAnswer(const Observation& seen) {
  const Outcome& outcome = seen.result.outcome;
  if (IsFinding(outcome.verdict)) return Line(Judged(seen));
  Json object = Header(seen);
  if (outcome.verdict == Verdict::kUnsupported) object["unsupported"] = outcome.detail;
  for (const auto& [role, values] : seen.result.outputs) {
    const bool whole = IsInteger(DTypeOf(seen.problem, role));
    Json& list = object["outputs"][std::string(Name(role))];
    for (const double value : values) {
      list.push_back(whole ? Json(static_cast<int64_t>(value)) : FromNumber(value));
    }
  }
  return Line(object);
}

}  // namespace convcheck::json
