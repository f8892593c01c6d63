// Results go to standard output, and all else to standard error.
#pragma once

#include <string_view>

#include "properties/campaign.h"

namespace convcheck {

// Flushes, so that a reader of a pipe sees results as they come. Throws if the write fails.
void PrintResult(std::string_view text);

// Beside JSON the summary goes to standard error, so that every line of the output parses.
void PrintReport(const CampaignReport& report, bool with_findings, bool as_json);

}  // namespace convcheck
