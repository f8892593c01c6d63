// Fills in the templates of tools/export/templates. A template has
//
//   @{name}              a value, inserted as it is
//   @if a !b             lines kept if any of the conditions holds, up to @else or @end
//   @include FILE        another template
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace convcheck::exporting {

struct Blanks {
  void Switch(std::string_view condition, bool holds = true) {
    if (holds) conditions.emplace(condition);
  }

  std::set<std::string, std::less<>> conditions;
  std::map<std::string, std::string, std::less<>> values;
};

// Throws std::logic_error for a blank without a value.
std::string Render(std::string_view template_name, const Blanks& blanks);

// Users' text as a literal of C++, or as one word for a shell.
std::string CppLiteral(std::string_view text);
std::string ShellWord(std::string_view text);

}  // namespace convcheck::exporting
