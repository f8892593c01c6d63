// How an image passes through L1 on its way to the cube. The kernels take their copies and load3d
// instructions from here, and the allocator measures the very same slabs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "simulator/npu/instruction.h"
#include "simulator/npu/plan.h"
#include "simulator/npu/window.h"

namespace convcheck::npu {

using Emit = std::function<void(const Instruction&)>;

// Emits as many instructions as the ranges of a copy demand, and none if it is empty.
void EmitCopy(Copy copy, const Emit& emit);

// A rectangle of an img2col matrix. Positions count row by row through a strip of output columns,
// and blocks count taps, then channel blocks.
struct Patch {
  Range strip;
  Range positions;
  Range blocks;

  bool operator==(const Patch&) const = default;
};

// An image as an operand of the cube. L1 holds the source of one patch, a slab, at a time. Slabs
// are aligned runs of `slab_positions` by `slab_blocks`.
class StagedImage {
 public:
  // The image that the windows slide over.
  static StagedImage Source(const Workload& work, const Plan& plan);
  // The other operand of a weight gradient.
  static StagedImage Outputs(const Workload& work, const Plan& plan);

  // The slab that holds a tile, in a packed group with `group_blocks` blocks.
  Patch SlabOf(const Patch& tile, int64_t group_blocks) const;

  int64_t BytesOf(const Patch& slab) const;

  // `plane` is the packed group's first channel block in GM.
  void EmitCopies(const Patch& slab, Address plane, Address to, const Emit& emit) const;

  // The caller sets `to` and `transposed`.
  Load3d LoadOf(const Patch& slab, Address at, const Patch& tile) const;

  struct Demand {
    int64_t bytes = 0;                // of the largest slab
    std::optional<RangeError> error;  // of some load3d
  };
  // Takes time that depends on the slab's size, and not on the image's.
  Demand Measure(const Chip& chip) const;

  // The rows and columns of the image from the first to the last that a slab draws on.
  std::pair<Range, Range> FootprintOf(const Patch& slab) const;

 private:
  // Which rows L1 keeps: of every `period` rows from `-pad` on, `count` that lie `step` apart.
  struct KeptRows {
    int64_t count = 1;
    int64_t step = 1;
    int64_t period = 1;
    int64_t pad = 0;

    int64_t RowOf(int64_t kept) const { return kept / count * period + kept % count * step - pad; }
    int64_t KeptBefore(int64_t row) const;
  };

  struct Band {
    int64_t first = 0;
    Load3dAxis axis;
  };

  StagedImage(const Workload& work, const Plan& plan, const Window& rows, const Window& columns);

  static Band BandUnder(const Window& window, const Range& outputs);
  void SkipUnusedRows();
  Band RowsOf(const Patch& slab) const;
  Band ColumnsOf(const Patch& slab) const;
  Range SlicesOf(const Range& blocks) const;
  int64_t Taps() const { return rows_.kernel * columns_.kernel; }
  void EmitBand(const Patch& slab, Address plane, Address to, const Emit& emit) const;
  void EmitUnfolded(const Patch& slab, Address plane, Address to, const Emit& emit) const;

  DType dtype_;
  Window rows_;
  Window columns_;
  Window staged_rows_;  // over the rows that L1 keeps
  KeptRows kept_;
  int64_t first_kept_ = 0;
  int64_t strip_;
  bool unfold_ = false;
  int64_t channel_blocks_ = 1;  // of a full packed group
  int64_t slab_positions_ = 1;
  int64_t slab_blocks_ = 1;
};

}  // namespace convcheck::npu
