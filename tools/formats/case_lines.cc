// Reads the project's own lines, also where they are quoted in a command, a report or JSON.
#include <algorithm>

#include "core/case_text.h"
#include "tools/formats/reader.h"
#include "tools/formats/text.h"

namespace convcheck::formats {
namespace {

constexpr std::string_view kQuotes = "\"'`";

bool IsOperator(std::string_view word) { return FromName<Op>(word).has_value(); }

bool IsAssignment(std::string_view word) { return Contains(word, "=") && word[0] != '-'; }

// How many of the keys that every case has.
int RequiredKeys(const Views& words) {
  return static_cast<int>(std::ranges::count_if(words, [](std::string_view word) {
    return IsAssignment(word) && IsOneOf(Before(word, "="), "n c in");
  }));
}

// A line that sets out to be a case is held to the syntax, so that a typo in it is an error.
bool IsMeantAsCase(const Views& words) {
  if (words.size() < 2) return false;
  const bool all_assignments = std::all_of(words.begin() + 1, words.end(), IsAssignment);
  if (IsOperator(words[0])) return all_assignments || RequiredKeys(words) >= 2;
  return all_assignments && RequiredKeys(words) == 3 &&
         words[0].find_first_of(kQuotes) == std::string_view::npos;
}

// Runs of an operator and key=value words amid other text.
void FindEmbedded(std::string_view text, Views& cases) {
  const Views words = Words(text);
  for (auto start = words.begin(); start != words.end(); ++start) {
    if (!IsOperator(*start)) continue;
    const auto end = std::find_if_not(start + 1, words.end(), IsAssignment);
    if (RequiredKeys({start, end}) < 3) continue;
    cases.push_back(Trim({start->begin(), (end - 1)->end()}, ".,;:)"));
  }
}

Views CaseTexts(std::string_view line) {
  if (!Contains(line, "=")) return {};
  const std::string_view content = Before(Before(WithoutPrefix(line), " #"), "\t#");
  if (IsMeantAsCase(Words(content))) return {content};
  Views cases;
  for (const std::string_view quoted : Words(content, kQuotes)) FindEmbedded(quoted, cases);
  return cases;
}

class CaseLineReader : public Reader {
 public:
  explicit CaseLineReader(Collector& collector) : collector_(collector) {}

  bool Recognises(std::string_view line) const override { return !CaseTexts(line).empty(); }

  void Read(std::string_view line, const Origin& origin) override {
    for (const std::string_view text : CaseTexts(line)) collector_.Add(Parse(text, origin), origin);
  }

 private:
  static Case Parse(std::string_view text, const Origin& origin) {
    try {
      return ParseCase(text);
    } catch (const InputError& error) {
      if (origin.file.empty() && origin.line == 1) throw;
      throw InputError(ToString(origin) + ": " + error.what());
    }
  }

  Collector& collector_;
};

}  // namespace

std::unique_ptr<Reader> MakeCaseLineReader(Collector& collector) {
  return std::make_unique<CaseLineReader>(collector);
}

}  // namespace convcheck::formats
