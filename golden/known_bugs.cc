#include "golden/known_bugs.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/case_text.h"
#include "core/embedded_file.h"
#include "core/error.h"

namespace convcheck {

std::span<const EmbeddedFile> BugFiles();

namespace {

constexpr int kFormat = 1;

using Texts = std::vector<std::string>;

// Calls read(value), and says which field an error is in.
template <typename Reader>
void ReadField(const nlohmann::json& object, const char* key, Reader read) {
  if (!object.contains(key)) throw InputError(fmt::format("\"{}\" is missing", key));
  try {
    read(object[key]);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("\"{}\": {}", key, error.what()));
  }
}

template <typename T>
T Field(const nlohmann::json& object, const char* key) {
  T result{};
  ReadField(object, key, [&](const nlohmann::json& value) { value.get_to(result); });
  return result;
}

KnownBug ReadEntry(const nlohmann::json& entry) {
  if (const int format = Field<int>(entry, "format"); format != kFormat) {
    throw InputError(
        fmt::format("it has format {}, and this convcheck reads format {}", format, kFormat));
  }
  KnownBug bug{.id = Field<std::string>(entry, "id"),
               .title = Field<std::string>(entry, "title"),
               .library = Field<std::string>(entry, "library"),
               .affected = Field<Texts>(entry, "affected"),
               .impls = Field<Texts>(entry, "impl")};
  ReadField(entry, "when", [&](const nlohmann::json& clauses) {
    for (const std::string& clause : clauses.get<Texts>())
      bug.when.push_back(ParseCondition(clause));
  });
  ReadField(entry, "examples", [&](const nlohmann::json& examples) {
    for (const nlohmann::json& example : examples) {
      bug.examples.push_back({ParseCase(Field<std::string>(example, "case")),
                              ParseBackendSpec(Field<std::string>(example, "backend"))});
    }
  });
  return bug;
}

}  // namespace

KnownBug ParseKnownBug(std::string_view text, std::string_view file) {
  try {
    return ReadEntry(nlohmann::json::parse(text));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: {}", file, error.what()));
  }
}

const KnownBugs& BuiltInBugs() {
  static const KnownBugs kBugs = [] {
    KnownBugs bugs;
    for (const EmbeddedFile& file : BugFiles()) bugs.push_back(ParseKnownBug(file.text, file.name));
    return bugs;
  }();
  return kBugs;
}

bool IsAffected(const KnownBug& bug, const BackendInfo& backend) {
  return bug.library == backend.library &&
         std::ranges::any_of(bug.affected, [&](const std::string& version) {
           return (backend.version + ".").starts_with(version + ".");
         });
}

bool Covers(const KnownBug& bug, const Situation& situation) {
  const auto names_it = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), situation.result.impl.name.c_str(), 0) == 0;
  };
  return IsAffected(bug, situation.backend) && std::ranges::any_of(bug.impls, names_it) &&
         std::ranges::all_of(bug.when, [&](const Condition& holds) { return holds(situation); });
}

const KnownBug* FindKnownBug(std::span<const KnownBug> bugs, const Situation& situation) {
  if (!IsFinding(situation.result.outcome.verdict)) return nullptr;
  const auto found =
      std::ranges::find_if(bugs, [&](const KnownBug& bug) { return Covers(bug, situation); });
  return found == bugs.end() ? nullptr : &*found;
}

}  // namespace convcheck
