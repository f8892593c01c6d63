// Results, findings and summaries for people. Each text ends with a newline.
#pragma once

#include <span>
#include <string>

#include "properties/campaign.h"

namespace convcheck::text {

// "onednn:isa=avx2,threads=1 (oneDNN 3.13.4)", without a newline.
std::string Backend(const BackendInfo& backend);

// One case on one backend: a line for each implementation, its variants joined if they agree.
std::string Results(std::span<const Observation> results, std::span<const KnownBug> known);

std::string Findings(std::span<const Finding> findings);

// Ends with the verdict of the whole run.
std::string Summary(const CampaignReport& report);

}  // namespace convcheck::text
