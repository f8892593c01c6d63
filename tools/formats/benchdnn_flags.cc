#include "tools/formats/benchdnn_flags.h"

#include <algorithm>
#include <set>

#include "core/case_rules.h"
#include "tools/formats/describe.h"
#include "tools/formats/onednn_notation.h"
#include "tools/formats/text.h"

namespace convcheck::formats {
namespace {

constexpr std::string_view kModelled =
    "dir dt cfg bia-dt stag wtag dtag tag strides alg mb attr-fpmath";
constexpr std::string_view kAboutTheRun =
    "allow-enum-tags-only attr-deterministic attr-same-pd-check attr-scratchpad buffer-prefix "
    "canonical check-ref-impl cold-cache cpu-isa-hints ctx-exe ctx-init engine execution-mode "
    "fast-ref fast-ref-gpu fix-times-per-prb global-impl global-skip-impl impl max-ms-per-prb "
    "mem-check memory-kind mode mode-modifier num-streams perf-template repeats-per-prb skip-impl "
    "start stream-kind summary verbose allow-unimpl";
constexpr size_t kMaxUnknownFlags = 32;

// One value of each list.
class Choice {
 public:
  void Set(std::string_view name, std::string_view value) { values_[name] = value; }

  std::string_view Get(std::string_view name, std::string_view fallback = {}) const {
    const auto found = values_.find(name);
    return found == values_.end() || found->second.empty() ? fallback : found->second;
  }

 private:
  std::map<std::string_view, std::string_view> values_;
};

void SetDirection(const Choice& choice, Case& problem) {
  const std::string dir = Lower(choice.Get("dir", HasWeights(problem) ? "FWD_B" : "FWD_D"));
  if (!IsOneOf(dir, "fwd_b fwd_d fwd_i bwd_d bwd_w bwd_wb")) {
    throw InputError("--dir=" + std::string(choice.Get("dir")) + ": unknown direction");
  }
  if (dir == "bwd_d") problem.dir = Direction::kBackwardData;
  if (dir.starts_with("bwd_w")) problem.dir = Direction::kBackwardWeights;
  problem.bias =
      HasWeights(problem) && (dir.ends_with('b') || choice.Get("bia-dt", "undef") != "undef");
}

// The old --cfg runs its types together, and may add a suffix: "u8s8s32_wino".
Views SplitConfiguration(std::string_view text) {
  Views types;
  for (text = Before(text, "_"); !text.empty(); text.remove_prefix(types.back().size())) {
    types.push_back(
        text.substr(0, text.find_first_not_of("0123456789", text.find_first_of("0123456789"))));
  }
  return types;
}

void SetDataTypes(const Choice& choice, Case& problem, Warnings& warnings) {
  const Views names = choice.Get("cfg").empty() ? Split(choice.Get("dt", "f32"), ':')
                                                : SplitConfiguration(choice.Get("cfg"));
  if (names.size() != 1 && names.size() != (HasWeights(problem) ? 3 : 2)) {
    throw InputError("wrong number of data types for " + std::string(Name(problem.op)));
  }
  TensorTypes types{.x = ParseOnednnType(names.front()),
                    .w = ParseOnednnType(names[names.size() / 2]),
                    .y = ParseOnednnType(names.back())};
  const std::string_view bias = choice.Get("bia-dt", "undef");
  types.b = bias != "undef"          ? ParseOnednnType(bias)
            : types.w == DType::kF64 ? DType::kF64
                                     : DType::kF32;
  SetTypes(types, problem, warnings);
  const std::string_view math = Before(choice.Get("attr-fpmath", "strict"), ":");
  if (math == "tf32" && HasWeights(problem)) {
    if (problem.dtype == DType::kF32) problem.math = MathMode::kTf32;
  } else if (math != "strict") {
    warnings.push_back("--attr-fpmath=" + std::string(math) + " is not modelled");
  }
}

void SetLayouts(const Choice& choice, Case& problem, Warnings& warnings) {
  if (!HasWeights(problem)) {
    return SetMemoryFormats({.tag = choice.Get("tag", "abx")}, {}, {}, problem, warnings);
  }
  const Views strides = Split(choice.Get("strides", "::"), ':');
  if (strides.size() != 3) throw InputError("--strides needs the form SRC:WEI:DST");
  SetMemoryFormats({choice.Get("stag", "any"), strides[0]}, {choice.Get("wtag", "any"), strides[1]},
                   {choice.Get("dtag", "any"), strides[2]}, problem, warnings);
}

}  // namespace

bool IsBenchdnnFlag(std::string_view word) {
  if (!word.starts_with("--")) return false;
  const std::string_view name = Before(word.substr(2), "=");
  if (!Contains(word, "=")) return name == "reset";
  return IsOneOf(name, kModelled) || IsOneOf(name, kAboutTheRun) ||
         IsOneOf(name, "batch match attr") || name.starts_with("attr-");
}

void BenchdnnFlags::Set(std::string_view name, std::string_view value) {
  if (IsOneOf(name, kAboutTheRun)) return;
  if (IsOneOf(name, kModelled)) {
    if (IsOneOf(name, "dt cfg")) lists_.erase(name == "dt" ? "cfg" : "dt");
    std::vector<std::string>& list = lists_[std::string(name)];
    list.clear();
    std::set<std::string_view> seen;
    for (const std::string_view item : Split(value, ',')) {
      if (seen.insert(item).second) list.emplace_back(item);
    }
    return;
  }
  const std::string key(name);
  warnings_.erase(key);
  if (Trim(value, ",").empty() || (name == "attr-acc-mode" && value == "strict")) return;
  const std::string flag = "--" + key + "=" + std::string(value.substr(0, 100));
  if (name.starts_with("attr")) {
    warnings_[key] = flag + " changes the result and is not modelled";
  } else if (warnings_.size() < kMaxUnknownFlags) {
    warnings_[key] = flag + " is ignored";
  }
}

int64_t BenchdnnFlags::Combinations(int64_t limit) const {
  int64_t product = 1;
  for (const auto& [name, list] : lists_) product = std::min(product * std::ssize(list), limit);
  return product;
}

Reading BenchdnnFlags::Expand(Op op, std::string_view descriptor, int64_t combination) const {
  Choice choice;
  for (const auto& [name, list] : lists_) {
    choice.Set(name, list[combination % std::ssize(list)]);
    combination /= std::ssize(list);
  }
  Reading reading{.cases = {ParseDescriptor(op, descriptor)}};
  Case& problem = reading.cases[0];
  if (const int64_t batch = ParseInteger("--mb", choice.Get("mb", "0"))) problem.n = batch;
  if (problem.n == 0) throw NotModelled("an empty batch");
  SetDirection(choice, problem);
  if (!choice.Get("alg").empty()) SetAlgorithm(choice.Get("alg"), problem, reading.warnings);
  SetDataTypes(choice, problem, reading.warnings);
  Validate(problem);
  SetLayouts(choice, problem, reading.warnings);
  for (const auto& [name, warning] : warnings_) reading.warnings.push_back(warning);
  return reading;
}

}  // namespace convcheck::formats
