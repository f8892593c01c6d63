// The elements that the pictures share. Text is escaped; `style` is attributes, and must not come
// from input.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "tools/report/html_page.h"

namespace convcheck::svg {

constexpr std::string_view kRed = "#c62828";

inline std::string Label(double x, double y, std::string_view text, std::string_view style = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, style,
                     html::Text(text).markup);
}

inline std::string Box(double x, double y, double width, double height, std::string_view style) {
  return fmt::format("<rect x='{:.2f}' y='{:.2f}' width='{:.2f}' height='{:.2f}' {}/>\n", x, y,
                     width, height, style);
}

inline std::string FilledBox(double x, double y, double width, double height, std::string_view fill,
                             std::string_view style = "") {
  return Box(x, y, width, height, fmt::format("fill='{}' {}", fill, style));
}

}  // namespace convcheck::svg
