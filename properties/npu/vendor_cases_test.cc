// Holds the tilers to the 910B shapes that the tiling tests of CANN's ops-nn accept and reject.
// That data is not ours to ship: CONVCHECK_NPU_TILING_CASES names the file. docs/npu.md explains
// the disagreements.

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/case_rules.h"
#include "simulator/npu/allocation.h"
#include "simulator/npu/tiler.h"

namespace convcheck::npu {
namespace {

using Json = nlohmann::json;

// None if the entry's shapes contradict each other, or it says what a case cannot.
std::optional<Case> CaseOf(const Json& entry, Direction dir) {
  const auto dims = [&](const char* key) { return entry.at(key).get<Dims>(); };
  const Dims x = dims("x");
  const Dims w = dims("weight");
  const std::string dtype = entry.at("dtype");
  Case problem{.dir = dir,
               .dtype = FromName<DType>(dtype == "bf16" ? dtype : "f" + dtype.substr(2)).value(),
               .n = x[0],
               .c = x[1],
               .k = w[0],
               .groups = entry.at("groups")};
  for (size_t i = 0; i < 3; ++i) {
    problem.axes.push_back({x[2 + i], w[2 + i], dims("stride")[i], dims("pads")[2 * i],
                            dims("pads")[2 * i + 1], dims("dilation")[i]});
  }
  const bool consistent = IsValid(problem) && !entry.contains("stride_n_c") &&
                          ShapeOf(problem, Role::kW) == w &&
                          ShapeOf(problem, Role::kDy) == dims("dy");
  return consistent ? std::optional(problem) : std::nullopt;
}

std::string AnswerFor(const Json& entry) {
  const bool dw = entry.at("suite") == "dw_2201";
  const auto problem = CaseOf(entry, dw ? Direction::kBackwardWeights : Direction::kBackwardData);
  if (!problem) return "not a case";
  Chip chip = LoadChip("910b2");
  chip.cube_cores = entry.at("cores");
  chip.capacity[Buffer::kL1] = entry.at("l1_bytes");
  chip.capacity[Buffer::kL0C] = entry.at("l0c_bytes");
  const Workload work = Lower(*problem, chip);
  const Plan plan =
      Tile(work, chip, dw ? Kernel::kDw3d : Kernel::kDx, entry.value("deterministic", false));
  ValidatePlan(work, chip, plan);
  const std::optional<Refusal> refusal = AllocationOf(work, chip, plan).refusal;
  return refusal ? ToString(*refusal) : "fits";
}

TEST(VendorCases, AcceptedShapesGetAPlanThatFits) {
  const char* path = std::getenv("CONVCHECK_NPU_TILING_CASES");
  if (path == nullptr) GTEST_SKIP() << "CONVCHECK_NPU_TILING_CASES does not name tiling_cases.json";
  const std::map<std::string, std::string> rejected = {
      {"dw_2201_14", "not a case"},
      {"dw_2201_17", "load3d stride along H is 64, outside 1 to 63"},
      {"dw_2201_22", "not a case"},
      {"dw_2201_28", "L1 needs 2114080 bytes and holds 524288"},
      {"dx_2201_21", "not a case"},
      {"dx_2201_24", "fits"},  // ours can unfold the image, and the vendor's holds whole rows
      {"dx_2201_25", "not a case"},
      {"dx_2201_26", "not a case"},
  };
  const Json file = Json::parse(std::ifstream(path));
  int accepted = 0;
  for (const Json& entry : file.at("cases")) {
    const std::string id = entry.at("id");
    if (entry.at("suite") == "dw_3510") continue;
    const bool accept = entry.at("expected").at("accept");
    EXPECT_EQ(AnswerFor(entry), accept ? "fits" : rejected.at(id)) << id;
    accepted += accept ? 1 : 0;
  }
  EXPECT_EQ(accepted, 52);
}

}  // namespace
}  // namespace convcheck::npu
