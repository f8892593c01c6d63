#include "simulator/npu/staging.h"

#include <numeric>
#include <utility>

namespace convcheck::npu {
namespace {

// The rows of a grid `width` wide that a run of its cells touches.
Range RowsUnder(const Range& cells, int64_t width) {
  return {cells.begin / width, (cells.end - 1) / width + 1};
}

// Visits enough of the aligned runs of `length` cells in a grid to meet every extreme: the first,
// the last, and the longest-reaching run of each row near `pivot`. How runs fall across rows
// repeats with a short period, and the real rows under a run grow up to the pivot, where the top
// padding ends, and shrink after it.
template <typename Visitor>
void ForEachTellingRun(int64_t height, int64_t width, int64_t length, int64_t pivot,
                       Visitor visit) {
  const int64_t cells = height * width;
  visit(Piece(0, length, cells));
  if (cells <= length) return;
  visit(Piece((cells - 1) / length, length, cells));
  const int64_t period = length / std::gcd(length, width);
  pivot = std::clamp<int64_t>(pivot, 0, height - 1);
  const int64_t end = std::min(height, pivot + period + 2);
  for (int64_t row = std::max<int64_t>(0, pivot - 2 * period - 1); row < end;) {
    const int64_t run = ((row + 1) * width - 1) / length;
    visit(Piece(run, length, cells));
    row = (run + 1) * length / width;
  }
}

// Likewise for strips: those at the ends, and those where the left padding ends.
template <typename Visitor>
void ForEachTellingStrip(const Window& columns, int64_t width, Visitor visit) {
  const int64_t last = (columns.out - 1) / width;
  const int64_t pivot = std::clamp<int64_t>(columns.pad / columns.stride / width, 0, last);
  int64_t visited = -1;
  for (const int64_t strip : {int64_t{0}, pivot - 1, pivot, pivot + 1, last}) {
    if (strip <= visited || strip > last) continue;
    visited = strip;
    visit(Piece(strip, width, columns.out));
  }
}

}  // namespace

void EmitCopy(Copy copy, const Emit& emit) {
  if (copy.bursts <= 0 || copy.burst_bytes <= 0) return;
  if (copy.from_stride == copy.burst_bytes && copy.to_stride == copy.burst_bytes) {
    copy.burst_bytes *= std::exchange(copy.bursts, 1);
  }
  const int64_t gap = std::max(copy.from_stride, copy.to_stride) - copy.burst_bytes;
  const int64_t most_bursts = std::max(gap, copy.burst_bytes) > kMaxBurstBytes ? 1 : kMaxBursts;
  for (int64_t burst = 0; burst < copy.bursts; burst += most_bursts) {
    for (int64_t byte = 0; byte < copy.burst_bytes; byte += kMaxBurstBytes) {
      Copy part = copy;
      part.from.offset += burst * copy.from_stride + byte;
      part.to.offset += burst * copy.to_stride + byte;
      part.bursts = std::min(most_bursts, copy.bursts - burst);
      part.burst_bytes = std::min(kMaxBurstBytes, copy.burst_bytes - byte);
      emit(part);
    }
  }
}

StagedImage::StagedImage(const Workload& work, const Plan& plan, const Window& rows,
                         const Window& columns)
    : dtype_(work.dtype),
      rows_(rows),
      columns_(columns),
      staged_rows_(rows),
      strip_(StripWidth(work, plan)) {}

StagedImage StagedImage::Source(const Workload& work, const Plan& plan) {
  StagedImage image(work, plan, work.rows, work.columns);
  const bool is_b = work.pass == Pass::kWeightGradient;
  image.unfold_ = plan.unfold;
  image.channel_blocks_ = work.weights.in_blocks;
  image.slab_positions_ = is_b ? plan.tile_k * plan.step_kb : plan.tile_m * plan.step_m;
  image.slab_blocks_ =
      (is_b ? plan.tile_n * plan.step_n : plan.tile_k * plan.step_ka) / work.weights.lanes;
  if (plan.skip_rows && work.rows.stride > 1) image.SkipUnusedRows();
  return image;
}

StagedImage StagedImage::Outputs(const Workload& work, const Plan& plan) {
  StagedImage image(work, plan, Pointwise(work.rows.out), Pointwise(work.columns.out));
  image.unfold_ = true;
  image.channel_blocks_ = CeilDiv(work.weights.OutChannelsOf(0), work.weights.lanes);
  image.slab_positions_ = plan.tile_k * plan.step_ka;
  image.slab_blocks_ = plan.tile_m * plan.step_m / work.weights.lanes;
  return image;
}

int64_t StagedImage::KeptRows::KeptBefore(int64_t row) const {
  const int64_t distance = std::max<int64_t>(row + pad, 0);
  return distance / period * count + std::min(count, CeilDiv(distance % period, step));
}

void StagedImage::SkipUnusedRows() {
  if (rows_.Extent() <= rows_.stride) {  // each window has rows of its own
    kept_ = {.count = rows_.kernel, .step = rows_.dilation, .period = rows_.stride};
    staged_rows_.stride = rows_.kernel;
    staged_rows_.dilation = 1;
  } else {
    kept_ = {.period = std::gcd(rows_.stride, rows_.dilation)};
    staged_rows_.stride /= kept_.period;
    staged_rows_.dilation /= kept_.period;
  }
  kept_.pad = rows_.pad;
  first_kept_ = kept_.KeptBefore(0);
  staged_rows_.pad = first_kept_;
  staged_rows_.in = kept_.KeptBefore(rows_.in) - first_kept_;
}

StagedImage::Band StagedImage::BandUnder(const Window& window, const Range& outputs) {
  const int64_t start = outputs.begin * window.stride - window.pad;
  const int64_t stop = (outputs.end - 1) * window.stride - window.pad + window.Extent();
  const int64_t first = std::clamp<int64_t>(start, 0, window.Span());
  return {.first = first,
          .axis = {.size = std::clamp(stop, first, window.Span()) - first,
                   .kernel = window.kernel,
                   .stride = window.stride,
                   .dilation = window.dilation,
                   .pad = std::max<int64_t>(-start, 0),
                   .pad_end = std::max<int64_t>(stop - window.Span(), 0)}};
}

StagedImage::Band StagedImage::RowsOf(const Patch& slab) const {
  return BandUnder(staged_rows_, RowsUnder(slab.positions, slab.strip.Size()));
}

StagedImage::Band StagedImage::ColumnsOf(const Patch& slab) const {
  Band band = BandUnder(columns_, slab.strip);
  // A whole row is copied to its end, whether or not a window reaches that far.
  if (strip_ == columns_.out) band.axis.size = columns_.Span() - band.first;
  return band;
}

Range StagedImage::SlicesOf(const Range& blocks) const { return RowsUnder(blocks, Taps()); }

Patch StagedImage::SlabOf(const Patch& tile, int64_t group_blocks) const {
  return {.strip = tile.strip,
          .positions = Piece(tile.positions.begin / slab_positions_, slab_positions_,
                             rows_.out * tile.strip.Size()),
          .blocks = Piece(tile.blocks.begin / slab_blocks_, slab_blocks_, group_blocks)};
}

int64_t StagedImage::BytesOf(const Patch& slab) const {
  if (unfold_) return slab.blocks.Size() * slab.positions.Size() * kBlockBytes;
  const int64_t pixels = SaturatingMul(RowsOf(slab).axis.size, ColumnsOf(slab).axis.size);
  return SaturatingMul(pixels, SlicesOf(slab.blocks).Size() * kBlockBytes);
}

void StagedImage::EmitCopies(const Patch& slab, Address plane, Address to, const Emit& emit) const {
  if (BytesOf(slab) == 0) return;
  if (unfold_) return EmitUnfolded(slab, plane, to, emit);
  EmitBand(slab, plane, to, emit);
}

void StagedImage::EmitBand(const Patch& slab, Address plane, Address to, const Emit& emit) const {
  const Band rows = RowsOf(slab);
  const Band columns = ColumnsOf(slab);
  const Range slices = SlicesOf(slab.blocks);
  const int64_t gm_row = columns_.in * kBlockBytes;
  const int64_t gm_slice = rows_.in * gm_row;
  const int64_t l1_row = columns.axis.size * kBlockBytes;
  const int64_t l1_slice = rows.axis.size * l1_row;
  const Address first_slice = plane + slices.begin * gm_slice;
  if (rows_.spacing > 1 || columns_.spacing > 1) {
    emit(SetBytes{to, BytesOf(slab)});
  } else if (kept_.period == 1 && kept_.pad == 0 && l1_row == gm_row) {
    return EmitCopy(
        {first_slice + rows.first * gm_row, to, l1_slice, slices.Size(), gm_slice, l1_slice}, emit);
  }
  const int64_t first_pixel = CeilDiv(columns.first, columns_.spacing);
  const int64_t pixels = CeilDiv(columns.first + columns.axis.size, columns_.spacing) - first_pixel;
  const int64_t indent = (first_pixel * columns_.spacing - columns.first) * kBlockBytes;
  for (int64_t row = RoundUp(rows.first, rows_.spacing); row < rows.first + rows.axis.size;
       row += rows_.spacing) {
    const Address from = first_slice + kept_.RowOf(first_kept_ + row / rows_.spacing) * gm_row +
                         first_pixel * kBlockBytes;
    const Address target = to + (row - rows.first) * l1_row + indent;
    if (columns_.spacing == 1) {
      EmitCopy({from, target, l1_row, slices.Size(), gm_slice, l1_slice}, emit);
      continue;
    }
    for (int64_t slice = 0; slice < slices.Size(); ++slice) {
      EmitCopy({from + slice * gm_slice, target + slice * l1_slice, kBlockBytes, pixels,
                kBlockBytes, SaturatingMul(columns_.spacing, kBlockBytes)},
               emit);
    }
  }
}

void StagedImage::EmitUnfolded(const Patch& slab, Address plane, Address to,
                               const Emit& emit) const {
  const int64_t width = slab.strip.Size();
  const int64_t gm_slice = rows_.in * columns_.in * kBlockBytes;
  const int64_t l1_block = slab.positions.Size() * kBlockBytes;
  if (rows_ != Pointwise(rows_.in) || columns_ != Pointwise(columns_.in)) {
    emit(SetBytes{to, BytesOf(slab)});
  } else if (width == columns_.in) {
    const Address from = plane + slab.blocks.begin * gm_slice + slab.positions.begin * kBlockBytes;
    return EmitCopy({from, to, l1_block, slab.blocks.Size(), gm_slice, l1_block}, emit);
  }
  const Range out_rows = RowsUnder(slab.positions, width);
  for (int64_t block = slab.blocks.begin; block < slab.blocks.end; ++block) {
    const int64_t tap = block % Taps();
    for (int64_t out_row = out_rows.begin; out_row < out_rows.end; ++out_row) {
      const std::optional<int64_t> row = InputAt(rows_, out_row, tap / columns_.kernel);
      if (!row) continue;
      // The output column at which the slab's first position would lie in this row.
      const int64_t origin = slab.strip.begin + slab.positions.begin - out_row * width;
      const Hits hits = HitsOf(columns_, tap % columns_.kernel,
                               {std::max(slab.strip.begin, origin),
                                std::min(slab.strip.end, origin + slab.positions.Size())});
      EmitCopy(
          {plane + block / Taps() * gm_slice + (*row * columns_.in + hits.first_in) * kBlockBytes,
           to + (block - slab.blocks.begin) * l1_block + (hits.first_out - origin) * kBlockBytes,
           kBlockBytes, hits.count, SaturatingMul(columns_.stride, kBlockBytes),
           SaturatingMul(columns_.spacing, kBlockBytes)},
          emit);
    }
  }
}

Load3d StagedImage::LoadOf(const Patch& slab, Address at, const Patch& tile) const {
  Load3d load{.dtype = dtype_, .positions = tile.positions.Size(), .blocks = tile.blocks.Size()};
  int64_t slice = tile.blocks.begin - slab.blocks.begin;
  if (unfold_) {
    load.out_width = load.columns.size = slab.positions.Size();
    load.first_position = tile.positions.begin - slab.positions.begin;
  } else {
    load.rows = RowsOf(slab).axis;
    load.columns = ColumnsOf(slab).axis;
    load.out_width = slab.strip.Size();
    load.first_position =
        tile.positions.begin - slab.positions.begin / load.out_width * load.out_width;
    load.first_block = tile.blocks.begin % Taps();
    slice = tile.blocks.begin / Taps() - slab.blocks.begin / Taps();
  }
  load.image = at + slice * load.rows.size * load.columns.size * kBlockBytes;
  return load;
}

StagedImage::Demand StagedImage::Measure(const Chip& chip) const {
  Range widest = Piece(0, slab_blocks_, channel_blocks_ * Taps());
  if (!unfold_) {
    ForEachTellingRun(channel_blocks_, Taps(), slab_blocks_, 0, [&](const Range& blocks) {
      if (SlicesOf(blocks).Size() > SlicesOf(widest).Size()) widest = blocks;
    });
  }
  Demand demand;
  const auto measure = [&](const Range& strip, const Range& positions) {
    demand.bytes = std::max(demand.bytes, BytesOf({strip, positions, widest}));
    const Patch slab{strip, positions, {0, 1}};
    if (!demand.error) demand.error = CheckRanges(LoadOf(slab, {}, slab), chip);
  };
  if (unfold_) {
    measure({0, strip_}, Piece(0, slab_positions_, rows_.out * strip_));
    return demand;
  }
  ForEachTellingStrip(columns_, strip_, [&](const Range& strip) {
    ForEachTellingRun(rows_.out, strip.Size(), slab_positions_,
                      staged_rows_.pad / staged_rows_.stride,
                      [&](const Range& positions) { measure(strip, positions); });
  });
  return demand;
}

std::pair<Range, Range> StagedImage::FootprintOf(const Patch& slab) const {
  const auto inputs = [](const Band& band, const Window& window) {
    return Range{CeilDiv(band.first, window.spacing),
                 CeilDiv(band.first + band.axis.size, window.spacing)};
  };
  return {inputs(BandUnder(rows_, RowsUnder(slab.positions, slab.strip.Size())), rows_),
          inputs(ColumnsOf(slab), columns_)};
}

}  // namespace convcheck::npu
