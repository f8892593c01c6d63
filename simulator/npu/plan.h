// A plan: how a kernel cuts its work, as plain data. docs/npu.md defines the file format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/npu/chip.h"
#include "simulator/npu/workload.h"

namespace convcheck::npu {

enum class Kernel : uint8_t { kForward, kDx, kDw2d, kDw3d, kPool };
constexpr auto Spellings(Kernel) { return Spelled("fwd", "dx", "dw2d", "dw3d", "pool"); }

// The kernels that compute a workload, the default first.
std::vector<Kernel> KernelsFor(const Workload& work);

// Throws InputError if `name` is not a kernel's.
Kernel ParseKernel(std::string_view name);

// The buffers that a plan may double. A is the cube's left operand, and B its right.
enum class Stage : uint8_t { kL1A, kL1B, kL0A, kL0B, kL0C };
constexpr auto Spellings(Stage) { return Spelled("L1A", "L1B", "L0A", "L0B", "L0C"); }

constexpr int64_t kMaxSteps = 1024;

struct Plan {
  Kernel kernel = Kernel::kForward;

  // The L0 tile, in elements. Pooling takes tile_m outputs and tile_k taps of a row at a time.
  int64_t tile_m = 16;
  int64_t tile_k = 16;
  int64_t tile_n = 16;

  // L0 tiles in an L1 slab: step_m by step_ka of A, and step_kb by step_n of B.
  int64_t step_m = 1;
  int64_t step_n = 1;
  int64_t step_ka = 1;
  int64_t step_kb = 1;
  Per<Stage, bool> doubled;

  // How the image lies in L1. By default it is a band of whole rows, and dw3d knows no other way.
  int64_t strip = 0;       // output columns at a time; 0 is the whole width
  bool skip_rows = false;  // leave out the rows that no window reads
  bool unfold = false;     // gather each tap's pixels with copies, free of load3d's ranges

  int64_t cores = 1;
  bool n_outer = false;        // walk along M first
  int64_t split_k = 1;         // parts of a weight gradient's sum
  bool deterministic = false;  // add the parts in order, through a workspace, not atomically

  // A tiler's own figure for one slab, which the machine then holds it to. 0 is what it needs.
  int64_t l1a_bytes = 0;
  int64_t l1b_bytes = 0;

  bool operator==(const Plan&) const = default;
};

// Whether the parts of a weight gradient's sum go into a workspace, to be added in order.
inline bool UsesWorkspace(const Plan& plan) { return plan.deterministic && plan.split_k > 1; }

struct Extents {
  int64_t m = 1;
  int64_t k = 1;
  int64_t n = 1;
};

// What a tile's sizes must be multiples of.
Extents TileUnits(const Workload& work);

// Output columns in a full strip.
int64_t StripWidth(const Workload& work, const Plan& plan);

// The matrices of one full strip of one plane and packed group.
Extents MatrixExtents(const Workload& work, const Plan& plan);

// Tiles along K that one output tile sums, counting those that turn out to be all padding.
int64_t ReductionTiles(const Workload& work, const Plan& plan);

// The pieces of work that cores share: step_m by step_n output tiles, over one part of the sum.
int64_t WorkUnits(const Workload& work, const Plan& plan);

// The output tiles of one unit of work.
struct TileBlock {
  Range m_tiles;
  Range n_tiles;
  int64_t matrix = 0;  // which of the workload's matrices they belong to
};

TileBlock BlockOf(const Workload& work, const Plan& plan, int64_t unit);

// Throws InputError, naming the key, if the kernel cannot follow the plan however large the chip's
// buffers are.
void ValidatePlan(const Workload& work, const Chip& chip, const Plan& plan);

// These throw InputError.
Plan ParsePlan(std::string_view text, const std::string& source);
Plan LoadPlan(const std::string& path);

// One line of JSON that ParsePlan reads back.
std::string ToJson(const Plan& plan);

}  // namespace convcheck::npu
