// The parts of a self-contained HTML page, with no script and nothing to fetch.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace convcheck::html {

// Markup. Text gets into it only through Text, which escapes it.
struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

inline Html operator+(Html first, const Html& second) { return first += second; }

Html Text(std::string_view text);

// `tag` may hold attributes, as in "div class=card", and must not come from input.
Html Element(std::string_view tag, const Html& content);
inline Html Element(std::string_view tag, std::string_view text) {
  return Element(tag, Text(text));
}

// Labelled lines. Those with no text are left out.
Html Facts(const std::vector<std::pair<std::string, std::string>>& facts);

// Each row holds its cells' elements. A wide table scrolls by itself.
Html Table(const std::vector<std::string>& headings, const std::vector<Html>& rows);

enum class Tone : uint8_t { kGood, kBad, kUndecided };

struct Page {
  std::string verdict;
  Tone tone = Tone::kUndecided;
  std::vector<std::string> remarks;  // under the verdict
  Html body;
};

std::string Render(const Page& page);

}  // namespace convcheck::html
