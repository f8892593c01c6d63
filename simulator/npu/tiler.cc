#include "simulator/npu/tiler.h"

#include "core/random.h"
#include "simulator/npu/allocation.h"

namespace convcheck::npu {
namespace {

constexpr int64_t kLargestTile = 256;

// A plan that fits, and changes only in ways that still do.
class Search {
 public:
  Search(const Workload& work, const Chip& chip, const Plan& start)
      : work_(work), chip_(chip), plan_(start) {}

  const Plan& Best() const { return plan_; }

  // Also fails if the candidate takes more than 1 / l1_shares of L1.
  bool Try(const Plan& candidate, int64_t l1_shares = 1) {
    const Allocation allocation = AllocationOf(work_, chip_, candidate);
    if (allocation.refusal ||
        allocation.peak_bytes[Buffer::kL1] * l1_shares > chip_.capacity[Buffer::kL1]) {
      return false;
    }
    plan_ = candidate;
    return true;
  }

  template <typename T>
  bool Try(T Plan::* field, T value) {
    Plan candidate = plan_;
    candidate.*field = value;
    return Try(candidate);
  }

  void TryDoubleBuffer(Stage stage) {
    Plan candidate = plan_;
    candidate.doubled[stage] = true;
    Try(candidate);
  }

  // Doubles each field in turn, up to its limit, until none can grow.
  void Grow(std::initializer_list<std::pair<int64_t Plan::*, int64_t>> limits) {
    for (bool grew = true; grew;) {
      grew = false;
      for (const auto& [field, limit] : limits) {
        if (plan_.*field < limit && Try(field, std::min(2 * plan_.*field, limit))) grew = true;
      }
    }
  }

 private:
  const Workload& work_;
  const Chip& chip_;
  Plan plan_;
};

bool ChoosesStaging(Kernel kernel) { return kernel != Kernel::kDw3d && kernel != Kernel::kPool; }

// Whole rows if they leave room to grow, else the widest strips that do, else unfolded.
void ChooseStaging(const Workload& work, Search& search) {
  Plan candidate = search.Best();
  candidate.unfold = false;
  candidate.skip_rows = work.rows.stride > 1 && work.rows.out > 1;
  for (const int64_t strip : {0, 1024, 256, 64, 16}) {
    candidate.strip = strip;
    if (strip < work.columns.out && search.Try(candidate, 4)) return;
  }
}

void GrowTiles(const Workload& work, Search& search) {
  const Extents extents = MatrixExtents(work, search.Best());
  const Extents units = TileUnits(work);
  const auto limit = [](int64_t extent, int64_t unit) {
    return std::min(RoundUp(extent, unit), kLargestTile);
  };
  search.Grow({{&Plan::tile_n, limit(extents.n, units.n)},
               {&Plan::tile_m, limit(extents.m, units.m)},
               {&Plan::tile_k, limit(extents.k, units.k)}});
}

void GrowSlabs(const Workload& work, Search& search) {
  const int64_t k_tiles = CeilDiv(MatrixExtents(work, search.Best()).k, search.Best().tile_k);
  const int64_t limit = std::min(k_tiles, kMaxSteps);
  search.Grow({{&Plan::step_ka, limit}, {&Plan::step_kb, limit}});
  // An operand whose whole K is in L1 stays there while the other one's tiles go by.
  search.Try(&Plan::n_outer, search.Best().step_kb == k_tiles && search.Best().step_ka < k_tiles);
}

int64_t CoresFor(const Workload& work, const Chip& chip) {
  return IsPooling(work) ? chip.vector_cores : chip.cube_cores;
}

void SpreadOverCores(const Workload& work, const Chip& chip, Search& search) {
  const int64_t cores = CoresFor(work, chip);
  if (work.pass == Pass::kWeightGradient) {
    search.Try(&Plan::split_k, std::clamp<int64_t>(cores / WorkUnits(work, search.Best()), 1,
                                                   ReductionTiles(work, search.Best())));
  }
  search.Try(&Plan::cores, std::min(cores, WorkUnits(work, search.Best())));
}

}  // namespace

Plan SmallestPlan(const Workload& work, const Chip& chip, Kernel kernel) {
  const Extents units = TileUnits(work);
  Plan plan{.kernel = kernel, .tile_m = units.m, .tile_k = units.k};
  if (!IsPooling(work)) plan.tile_n = units.n;
  plan.unfold = ChoosesStaging(kernel);
  ValidatePlan(work, chip, plan);
  return plan;
}

Plan Tile(const Workload& work, const Chip& chip, Kernel kernel, bool deterministic) {
  Plan smallest = SmallestPlan(work, chip, kernel);
  smallest.deterministic = deterministic && work.pass == Pass::kWeightGradient;
  Search search(work, chip, smallest);
  if (!search.Try(smallest)) return smallest;
  if (IsPooling(work)) {
    GrowTiles(work, search);
  } else {
    if (ChoosesStaging(kernel)) ChooseStaging(work, search);
    for (const Stage stage : {Stage::kL0A, Stage::kL0B, Stage::kL0C}) search.TryDoubleBuffer(stage);
    GrowTiles(work, search);
    for (const Stage stage : {Stage::kL1A, Stage::kL1B}) search.TryDoubleBuffer(stage);
    GrowSlabs(work, search);
  }
  SpreadOverCores(work, chip, search);
  return search.Best();
}

Plan RandomPlan(const Workload& work, const Chip& chip, Kernel kernel, uint64_t seed) {
  uint64_t position = 0;
  const auto draw = [&](int64_t least, int64_t most) {
    return Between(RandomBits(seed, position++), least, most);
  };
  const auto toss = [&] { return draw(0, 1) == 1; };
  const Extents units = TileUnits(work);
  Search search(work, chip, SmallestPlan(work, chip, kernel));
  if (ChoosesStaging(kernel)) {
    search.Try(&Plan::skip_rows, toss());
    if (toss()) search.Try(&Plan::strip, draw(1, std::min(work.columns.out, kLargestTile)));
    search.Try(&Plan::unfold, draw(0, 3) == 0);
  }
  search.Try(&Plan::cores, draw(1, CoresFor(work, chip)));
  search.Try(&Plan::tile_m, units.m * draw(1, 4));
  search.Try(&Plan::tile_k, units.k * draw(1, 4));
  if (IsPooling(work)) return search.Best();
  search.Try(&Plan::tile_n, units.n * draw(1, 4));
  for (const auto step : {&Plan::step_m, &Plan::step_n, &Plan::step_ka, &Plan::step_kb}) {
    search.Try(step, draw(1, 3));
  }
  for (const Stage stage : AllValues<Stage>()) {
    if (toss()) search.TryDoubleBuffer(stage);
  }
  search.Try(&Plan::n_outer, toss());
  if (work.pass == Pass::kWeightGradient) {
    search.Try(&Plan::split_k, draw(1, 5));
    search.Try(&Plan::deterministic, toss());
  }
  return search.Best();
}

}  // namespace convcheck::npu
