// Pooling and its gradient, in UB. A tile is a run of outputs in one row of one channel block. Its
// windows pass through UB a segment at a time: one input row, under a run of taps.

#include <bit>
#include <cmath>

#include "simulator/npu/kernels.h"

namespace convcheck::npu {
namespace {

struct PoolTile {
  int64_t n = 0;
  int64_t channel = 0;
  int64_t d = 0;
  int64_t row = 0;
  Range columns;
};

struct Segment {
  int64_t d = 0;
  int64_t row = 0;
  Range taps;
  Range columns;  // of the input
};

class PoolingKernel {
 public:
  PoolingKernel(const Job& job, const Emit& emit)
      : job_(job),
        work_(job.work),
        emit_(emit),
        lanes_(LanesOf(job.work.dtype)),
        sum_bytes_(lanes_ * kSumBytes),
        is_max_(job.work.pool_mode == PoolMode::kMax) {}

  // `row` counts through all output rows of all channel blocks.
  void EmitRow(int64_t row) {
    const int64_t block = row / work_.rows.out / work_.depth.out;
    const int64_t blocks = work_.source.format.Blocks();
    PoolTile tile{.n = block / blocks,
                  .channel = block % blocks * lanes_,
                  .d = row / work_.rows.out % work_.depth.out,
                  .row = row % work_.rows.out};
    for (int64_t i = 0; i * job_.plan.tile_m < work_.columns.out; ++i) {
      tile.columns = Piece(i, job_.plan.tile_m, work_.columns.out);
      if (work_.pass == Pass::kPool) {
        EmitForward(tile);
      } else {
        EmitGradient(tile);
      }
    }
  }

 private:
  Address At(Slot slot) const { return job_.allocation.slots[slot].at; }

  // A slot's pixels from `first` on, `step` apart.
  VectorOperand Pixels(Slot slot, int64_t first, int64_t step = 1) const {
    const bool stored = slot == Slot::kInput || slot == Slot::kResult;
    const int64_t bytes = stored ? kBlockBytes : sum_bytes_;
    const DType sum = slot == Slot::kIndex ? DType::kS32 : SumTypeOf(work_.dtype);
    return {At(slot).offset + first * bytes, SaturatingMul(step, bytes),
            stored ? work_.dtype : sum};
  }

  Address InGm(Role role, const PoolTile& tile, int64_t pixel_bytes) const {
    return job_.PlaneAddress(role, tile.n, tile.channel, tile.d) +
           (tile.row * work_.columns.out + tile.columns.begin) * pixel_bytes;
  }

  Address InGm(Role role, const PoolTile& tile, const Segment& segment, int64_t pixel_bytes) const {
    return job_.PlaneAddress(role, tile.n, tile.channel, segment.d) +
           (segment.row * work_.columns.in + segment.columns.begin) * pixel_bytes;
  }

  // In scan order, so that the first of tied maxima wins.
  template <typename Visitor>
  void ForEachSegment(const PoolTile& tile, Visitor visit) const {
    const Window& w = work_.columns;
    const Range planes = TapsOn(work_.depth, tile.d, {0, work_.depth.in});
    const Range rows = TapsOn(work_.rows, tile.row, {0, work_.rows.in});
    for (int64_t z = planes.begin; z < planes.end; ++z) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        for (int64_t i = 0; i * job_.plan.tile_k < w.kernel; ++i) {
          const Range taps = Piece(i, job_.plan.tile_k, w.kernel);
          const int64_t first = tile.columns.begin * w.stride + taps.begin * w.dilation - w.pad;
          const int64_t last =
              (tile.columns.end - 1) * w.stride + (taps.end - 1) * w.dilation - w.pad;
          const Range columns{std::max<int64_t>(first, 0), std::min(last + 1, w.in)};
          if (columns.IsEmpty()) continue;
          visit(Segment{InputAt(work_.depth, tile.d, z).value(),
                        InputAt(work_.rows, tile.row, y).value(), taps, columns});
        }
      }
    }
  }

  // Calls visit(instruction to complete, first output in the tile, first input in the segment).
  template <typename Visitor>
  void ForEachTap(const PoolTile& tile, const Segment& segment, Visitor visit) const {
    const int64_t row_index = (segment.d * work_.rows.in + segment.row) * work_.columns.in;
    for (int64_t tap = segment.taps.begin; tap < segment.taps.end; ++tap) {
      const Hits hits = HitsOf(work_.columns, tap, tile.columns);
      if (hits.count == 0) continue;
      visit(Vector{.op = VectorOp::kAdd,
                   .repeats = hits.count,
                   .lanes = lanes_,
                   .first_index = row_index + hits.first_in,
                   .index_step = work_.columns.stride},
            hits.first_out - tile.columns.begin, hits.first_in - segment.columns.begin);
    }
  }

  // Leaves each window's sum, or its maximum and that one's index.
  void EmitReduction(const PoolTile& tile) {
    const int64_t bytes = tile.columns.Size() * sum_bytes_;
    const uint32_t lowest = IsInteger(work_.dtype) ? 1U << 31 : std::bit_cast<uint32_t>(-INFINITY);
    emit_(SetBytes{At(Slot::kSums), bytes, is_max_ ? lowest : 0});
    if (is_max_) emit_(SetBytes{At(Slot::kIndex), bytes, UINT32_MAX});
    ForEachSegment(tile, [&](const Segment& segment) {
      EmitCopy({InGm(Role::kX, tile, segment, kBlockBytes), At(Slot::kInput),
                segment.columns.Size() * kBlockBytes},
               emit_);
      ForEachTap(tile, segment, [&](Vector vector, int64_t out, int64_t in) {
        if (is_max_) vector.op = VectorOp::kMaxWithIndex;
        vector.to = Pixels(Slot::kSums, out);
        vector.a = Pixels(Slot::kInput, in, work_.columns.stride);
        vector.b = Pixels(is_max_ ? Slot::kIndex : Slot::kSums, out);
        emit_(vector);
      });
    });
  }

  int64_t DivisorAt(const PoolTile& tile, int64_t column) const {
    const auto taps = [&](const Window& window, int64_t out, int64_t padded_end) {
      const bool padded = work_.pool_mode == PoolMode::kAverage;
      return TapsOn(window, out, padded ? Range{-window.pad, padded_end} : Range{0, window.in})
          .Size();
    };
    const int64_t area = SaturatingMul(taps(work_.rows, tile.row, work_.padded_ends[1]),
                                       taps(work_.columns, column, work_.padded_ends[2]));
    return std::max<int64_t>(1,
                             SaturatingMul(taps(work_.depth, tile.d, work_.padded_ends[0]), area));
  }

  // One instruction for each run of outputs with the same divisor.
  void EmitDivision(const PoolTile& tile, Slot from, Slot to) {
    for (int64_t begin = 0; begin < tile.columns.Size();) {
      const int64_t divisor = DivisorAt(tile, tile.columns.begin + begin);
      int64_t end = begin + 1;
      while (end < tile.columns.Size() && DivisorAt(tile, tile.columns.begin + end) == divisor)
        ++end;
      emit_(Vector{.op = VectorOp::kDivide,
                   .repeats = end - begin,
                   .lanes = lanes_,
                   .to = Pixels(to, begin),
                   .a = Pixels(from, begin),
                   .divisor = divisor});
      begin = end;
    }
  }

  void EmitForward(const PoolTile& tile) {
    const int64_t outputs = tile.columns.Size();
    EmitReduction(tile);
    if (is_max_) {
      emit_(Vector{.op = VectorOp::kConvert,
                   .repeats = outputs,
                   .lanes = lanes_,
                   .to = Pixels(Slot::kResult, 0),
                   .a = Pixels(Slot::kSums, 0)});
      emit_(Copy{At(Slot::kIndex), InGm(Role::kIndex, tile, sum_bytes_), outputs * sum_bytes_});
    } else {
      EmitDivision(tile, Slot::kSums, Slot::kResult);
    }
    emit_(Copy{At(Slot::kResult), InGm(Role::kY, tile, kBlockBytes), outputs * kBlockBytes});
  }

  // The adds into dx are atomic only because segments overlap: the core is their one writer.
  void EmitGradient(const PoolTile& tile) {
    emit_(Copy{InGm(Role::kDy, tile, kBlockBytes), At(Slot::kResult),
               tile.columns.Size() * kBlockBytes});
    if (is_max_) {
      EmitReduction(tile);
    } else {
      EmitDivision(tile, Slot::kResult, Slot::kSums);
    }
    ForEachSegment(tile, [&](const Segment& segment) {
      const int64_t bytes = segment.columns.Size() * sum_bytes_;
      emit_(SetBytes{At(Slot::kScatter), bytes});
      ForEachTap(tile, segment, [&](Vector vector, int64_t out, int64_t in) {
        if (is_max_) vector.op = VectorOp::kAddWhereIndex;
        vector.to = Pixels(Slot::kScatter, in, work_.columns.stride);
        vector.a = Pixels(is_max_ ? Slot::kResult : Slot::kSums, out);
        vector.b = is_max_ ? Pixels(Slot::kIndex, out) : vector.to;
        emit_(vector);
      });
      EmitCopy({.from = At(Slot::kScatter),
                .to = InGm(Role::kDx, tile, segment, sum_bytes_),
                .burst_bytes = bytes,
                .atomic_add = DType::kF32},
               emit_);
    });
  }

  const Job& job_;
  const Workload& work_;
  const Emit& emit_;
  int64_t lanes_;
  int64_t sum_bytes_;  // of one pixel
  bool is_max_;
};

}  // namespace

void EmitPooling(const Job& job, const Range& units, const Emit& emit) {
  const Workload& work = job.work;
  const int64_t unit_rows = work.pass == Pass::kPool ? 1 : work.depth.out * work.rows.out;
  PoolingKernel kernel(job, emit);
  for (int64_t row = units.begin * unit_rows; row < units.end * unit_rows; ++row)
    kernel.EmitRow(row);
}

}  // namespace convcheck::npu
