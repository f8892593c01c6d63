#include "tools/cli/output.h"

#include <fmt/format.h>

#include <system_error>

#include "tools/report/json_lines.h"
#include "tools/report/text.h"

namespace convcheck {

void PrintResult(std::string_view text) {
  fmt::print("{}", text);
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the results");
  }
}

void PrintReport(const CampaignReport& report, bool with_findings, bool as_json) {
  if (with_findings) PrintResult((as_json ? json::Findings : text::Findings)(report.findings));
  if (as_json) {
    fmt::print(stderr, "{}", text::Summary(report));
  } else {
    PrintResult(text::Summary(report));
  }
}

}  // namespace convcheck
