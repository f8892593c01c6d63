// dw2d and dw3d: M is output channels, N is taps and input channels, and K is output positions,
// plane after plane. The two differ in the plans that they can follow: dw3d always holds whole
// rows.

#include "simulator/npu/cube_core.h"
#include "simulator/npu/kernels.h"

namespace convcheck::npu {
namespace {

struct GradientTile {
  int64_t part = 0;   // of the sum
  int64_t group = 0;  // packed
  int64_t z = 0;
  Range out_blocks;
  Range tap_blocks;
};

class WeightGradientKernel {
 public:
  WeightGradientKernel(const Job& job, const Emit& emit)
      : job_(job),
        work_(job.work),
        plan_(job.plan),
        weights_(job.work.weights),
        core_(job, emit),
        outputs_(StagedImage::Outputs(job.work, job.plan)),
        source_(StagedImage::Source(job.work, job.plan)),
        output_slabs_(job.allocation.slots[Slot::kL1A]),
        source_slabs_(job.allocation.slots[Slot::kL1B]) {}

  void EmitUnit(int64_t unit) {
    const TileBlock block = BlockOf(work_, plan_, unit);
    GradientTile tile{.part = block.matrix / weights_.depth / weights_.packed_groups,
                      .group = block.matrix / weights_.depth % weights_.packed_groups,
                      .z = block.matrix % weights_.depth};
    for (int64_t m = block.m_tiles.begin; m < block.m_tiles.end; ++m) {
      for (int64_t n = block.n_tiles.begin; n < block.n_tiles.end; ++n) {
        tile.out_blocks = Piece(m, plan_.tile_m / weights_.lanes, OutBlocks(tile));
        tile.tap_blocks = Piece(n, plan_.tile_n / weights_.lanes, TapBlocks(tile));
        if (!tile.out_blocks.IsEmpty() && !tile.tap_blocks.IsEmpty()) EmitTile(tile);
      }
    }
  }

 private:
  int64_t OutBlocks(const GradientTile& tile) const {
    return CeilDiv(weights_.OutChannelsOf(tile.group), weights_.lanes);
  }

  int64_t TapBlocks(const GradientTile& tile) const {
    return CeilDiv(weights_.InChannelsOf(tile.group), weights_.lanes) * weights_.taps;
  }

  void EmitTile(const GradientTile& tile) {
    core_.StartTile(tile.out_blocks.Size() * weights_.lanes,
                    tile.tap_blocks.Size() * weights_.lanes, std::nullopt);
    const int64_t width = StripWidth(work_, plan_);
    const int64_t strips = CeilDiv(work_.columns.out, width);
    const int64_t strip_runs = CeilDiv(work_.rows.out * width, plan_.tile_k);
    const Range runs = Share(tile.part, plan_.split_k, ReductionTiles(work_, plan_));
    for (int64_t run = runs.begin; run < runs.end; ++run) {
      const Range strip = Piece(run / strip_runs % strips, width, work_.columns.out);
      const Range positions = Piece(run % strip_runs, plan_.tile_k, work_.rows.out * strip.Size());
      if (!positions.IsEmpty()) EmitProducts(tile, run / strip_runs / strips, strip, positions);
    }
    // With no products, the zeros that dw and the workspace start as are the answer.
    if (core_.HasProducts()) core_.Drain(DestinationOf(tile));
  }

  void EmitProducts(const GradientTile& tile, int64_t plane, const Range& strip,
                    const Range& positions) {
    const int64_t n = plane / work_.depth.out;
    const int64_t out_d = plane % work_.depth.out;
    const std::optional<int64_t> d = InputAt(work_.depth, out_d, tile.z);
    if (!d) return;
    core_.LoadImage(
        outputs_, output_slabs_,
        job_.PlaneAddress(work_.outputs.role, n, tile.group * weights_.OutChannelsOf(0), out_d),
        {strip, positions, tile.out_blocks}, OutBlocks(tile), Slot::kL0A);
    core_.LoadImage(
        source_, source_slabs_,
        job_.PlaneAddress(work_.source.role, n, tile.group * weights_.InChannelsOf(0), *d),
        {strip, positions, tile.tap_blocks}, TapBlocks(tile), Slot::kL0B);
    core_.Multiply(positions.Size());
  }

  Destination DestinationOf(const GradientTile& tile) const {
    const Address whole = UsesWorkspace(plan_)
                              ? job_.GmAddress(std::nullopt) + tile.part * weights_.Bytes()
                              : job_.GmAddress(Role::kDw);
    const int64_t block_bytes = weights_.padded_out * weights_.lanes * kSumBytes;
    const int64_t matrix = weights_.Offset(tile.group * weights_.merged, 0, 0, tile.z, 0);
    return {.origin = whole + matrix * kSumBytes + tile.tap_blocks.begin * block_bytes,
            .dtype = weights_.dtype,
            .lanes = weights_.lanes,
            .block_stride = block_bytes,
            .rows = {tile.out_blocks.begin * weights_.lanes, tile.out_blocks.end * weights_.lanes},
            .blocks = tile.tap_blocks.Size(),
            .atomic_add = !plan_.deterministic};
  }

  const Job& job_;
  const Workload& work_;
  const Plan& plan_;
  const WeightFormat& weights_;
  CubeCore core_;
  StagedImage outputs_;
  StagedImage source_;
  SlabCache output_slabs_;
  SlabCache source_slabs_;
};

}  // namespace

void EmitWeightGradient(const Job& job, const Range& units, const Emit& emit) {
  WeightGradientKernel kernel(job, emit);
  for (int64_t unit = units.begin; unit < units.end; ++unit) kernel.EmitUnit(unit);
}

}  // namespace convcheck::npu
