#include "tools/export/template.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "core/embedded_file.h"

namespace convcheck {

std::span<const EmbeddedFile> ExportTemplates();

namespace exporting {
namespace {

std::string_view TemplateText(std::string_view name) {
  for (const EmbeddedFile& file : ExportTemplates()) {
    if (file.name == name) return absl::StripSuffix(file.text, "\n");
  }
  throw std::logic_error("no template " + std::string(name));
}

bool AnyHolds(std::string_view conditions, const Blanks& blanks) {
  for (std::string_view condition : absl::StrSplit(conditions, ' ')) {
    const bool negated = absl::ConsumePrefix(&condition, "!");
    if (blanks.conditions.contains(condition) != negated) return true;
  }
  return false;
}

std::string Substituted(std::string_view line, const Blanks& blanks) {
  std::string text;
  for (size_t start = 0; (start = line.find("@{")) != std::string_view::npos;) {
    const size_t end = line.find('}', start);
    const std::string_view name = line.substr(start + 2, end - start - 2);
    const auto value = blanks.values.find(name);
    if (value == blanks.values.end()) throw std::logic_error("no value for " + std::string(name));
    text.append(line.substr(0, start)).append(value->second);
    line.remove_prefix(end + 1);
  }
  return text.append(line);
}

}  // namespace

std::string Render(std::string_view template_name, const Blanks& blanks) {
  std::string text;
  std::vector<int> open;  // for each enclosing @if, whether its present branch is kept
  for (std::string_view line : absl::StrSplit(TemplateText(template_name), '\n')) {
    if (absl::ConsumePrefix(&line, "@if ")) {
      open.push_back(AnyHolds(line, blanks));
    } else if (line == "@else") {
      open.back() = !open.back();
    } else if (line == "@end") {
      open.pop_back();
    } else if (std::ranges::count(open, 0) == 0) {
      text += absl::ConsumePrefix(&line, "@include ") ? Render(line, blanks)
                                                      : Substituted(line, blanks) + "\n";
    }
  }
  return text;
}

std::string CppLiteral(std::string_view text) { return '"' + absl::CEscape(text) + '"'; }

std::string ShellWord(std::string_view text) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-+=:,./").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + absl::StrReplaceAll(text, {{"'", "'\\''"}}) + "'";
}

}  // namespace exporting
}  // namespace convcheck
