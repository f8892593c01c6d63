#include "tools/report/html_page.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <array>

namespace convcheck::html {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --ink: #1c2128; --dim: #59636e; --line: #d5dae0; --page: #fff;
  --panel: #f4f6f8; --good: #17743a; --bad: #c22230; --open: #8a5a00; --gap: #fff2d1; --bar: #cfe2f7; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e9ee; --dim: #9aa4af; --line: #39414a;
  --page: #10141a; --panel: #1a2028; --good: #56c878; --bad: #ff7b80; --open: #e8b84a;
  --gap: #3a2f12; --bar: #1f3d5e; } }
* { box-sizing: border-box; }
body { max-width: 62rem; margin: 0 auto; padding: 1rem 1rem 3rem; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
header { padding: .7rem 1rem; border-left: .4rem solid var(--tone); background: var(--panel); }
header p { margin: .2rem 0; }
h1 { margin: 0; color: var(--tone); font-size: 1.7rem; }
h2 { margin: 2rem 0 .5rem; border-bottom: 1px solid var(--line); font-size: 1.25rem; }
h3 { margin: 1.3rem 0 .4rem; font-size: 1.05rem; }
.good { --tone: var(--good); } .bad { --tone: var(--bad); } .undecided { --tone: var(--open); }
.card { margin: .8rem 0; padding: .7rem 1rem; border: 1px solid var(--line); border-radius: .4rem; }
.card h3 { margin-top: 0; }
.card > svg { max-width: 100%; height: auto; }
.dim, dt, figcaption { color: var(--dim); }
pre { margin: .5rem 0; padding: .5rem .7rem; background: var(--panel); font-size: .85rem;
  white-space: pre-wrap; user-select: all; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem .9rem; margin: .5rem 0; }
dd { margin: 0; min-width: 0; white-space: pre-wrap; }
.maps { display: flex; flex-wrap: wrap; gap: .5rem 1.5rem; }
figure { margin: 0; } figcaption { font-size: .8rem; }
figure svg { display: block; max-width: 100%; background: var(--panel); fill: var(--bad);
  outline: 1px solid var(--line); }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: .87rem; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .6rem; border: 1px solid var(--line); text-align: right; white-space: nowrap; }
thead th { background: var(--panel); white-space: normal; overflow-wrap: normal; }
th:first-child, .words { text-align: left; }
tbody th { font-weight: normal; }
.words { min-width: 14rem; white-space: normal; }
.gap { background: var(--gap); color: var(--open); }
)";

}  // namespace

Html Text(std::string_view text) {
  return {absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}})};
}

Html Element(std::string_view tag, const Html& content) {
  return {fmt::format("<{}>{}</{}>\n", tag, content.markup, tag.substr(0, tag.find(' ')))};
}

Html Facts(const std::vector<std::pair<std::string, std::string>>& facts) {
  Html lines;
  for (const auto& [label, text] : facts) {
    if (!text.empty()) lines += Element("dt", label) + Element("dd", text);
  }
  return Element("dl", lines);
}

Html Table(const std::vector<std::string>& headings, const std::vector<Html>& rows) {
  Html head;
  for (const std::string& heading : headings) head += Element("th", heading);
  Html body;
  for (const Html& row : rows) body += Element("tr", row);
  return Element("div class=scroll",
                 Element("table", Element("thead", Element("tr", head)) + Element("tbody", body)));
}

std::string Render(const Page& page) {
  constexpr std::array kHeaders = {"header class=good", "header class=bad",
                                   "header class=undecided"};
  Html header = Element("h1", page.verdict);
  for (const std::string& remark : page.remarks) header += Element("p", remark);
  return fmt::format(
      "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
      "style-src 'unsafe-inline'\">\n{}<style>{}</style>\n{}{}</html>\n",
      Element("title", "convcheck: " + page.verdict).markup, kStyle,
      Element(kHeaders.at(static_cast<size_t>(page.tone)), header).markup,
      Element("main", page.body).markup);
}

}  // namespace convcheck::html
