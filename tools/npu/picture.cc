// A simulation as a picture: the tiles over one plane of each tensor, and the buffers' occupancy.

#include <fmt/format.h>

#include <utility>

#include "core/case_text.h"
#include "simulator/npu/staging.h"
#include "tools/npu/simulation.h"
#include "tools/report/svg.h"

namespace convcheck {
namespace {

using npu::Piece;
using npu::Range;
using svg::FilledBox;
using svg::kRed;
using svg::Label;

constexpr double kWidth = 1020;
constexpr double kMargin = 20;
constexpr double kPanelWidth = 310;
constexpr double kPanelHeight = 220;
constexpr double kPanelTop = 105;
constexpr double kBarsTop = 400;
constexpr double kBarPitch = 30;
constexpr int64_t kMaxDrawnTiles = 600;
constexpr int64_t kDrawnSlabs = 3;
constexpr std::string_view kGrey = "#eeeeee";

std::string_view Colour(int64_t index) {
  constexpr std::array<std::string_view, 6> kColours = {"#56b4e9", "#e69f00", "#52c29b",
                                                        "#cc9fc7", "#e3d84f", "#9aa7d8"};
  return kColours[index % std::ssize(kColours)];
}

double Scaled(int64_t part, int64_t whole, double length) {
  return length * static_cast<double>(part) / static_cast<double>(whole);
}

// A grid of cells, stretched over one of three frames.
class Panel {
 public:
  Panel(int position, int64_t rows, int64_t columns, std::string_view title)
      : left_(kMargin + position * (kPanelWidth + 25)), rows_(rows), columns_(columns) {
    svg_ = Label(left_, kPanelTop - 8, fmt::format("{}, {} x {}", title, rows, columns),
                 "font-weight='bold'") +
           FilledBox(left_, kPanelTop, kPanelWidth, kPanelHeight, kGrey);
  }

  void Cover(const Range& rows, const Range& columns, std::string_view fill,
             std::string_view style = "", std::string_view label = "") {
    if (rows.IsEmpty() || columns.IsEmpty()) return;
    const double x = left_ + Scaled(columns.begin, columns_, kPanelWidth);
    const double y = kPanelTop + Scaled(rows.begin, rows_, kPanelHeight);
    const double width = Scaled(columns.Size(), columns_, kPanelWidth);
    const double height = Scaled(rows.Size(), rows_, kPanelHeight);
    svg_ += FilledBox(x, y, width, height, fill, style);
    if (label.empty() || width < 20 || height < 14) return;
    svg_ += Label(x + width / 2, y + height / 2 + 4, label, "text-anchor='middle'");
  }

  // A run of positions is up to three rectangles: the end of a row, whole rows, a row's start.
  void CoverRun(const npu::Patch& run, std::string_view fill) {
    const int64_t width = run.strip.Size();
    for (int64_t position = run.positions.begin; position < run.positions.end;) {
      const int64_t left = run.positions.end - position;
      const int64_t column = position % width;
      const int64_t columns = std::min(width - column, left);
      const int64_t rows = columns == width ? left / width : 1;
      Cover({position / width, position / width + rows},
            {run.strip.begin + column, run.strip.begin + column + columns}, fill);
      position += rows * columns;
    }
  }

  std::string Finish(std::string_view caption) const {
    return svg_ +
           FilledBox(left_, kPanelTop, kPanelWidth, kPanelHeight, "none", "stroke='#555555'") +
           Label(left_, kPanelTop + kPanelHeight + 17, caption);
  }

 private:
  double left_;
  int64_t rows_;
  int64_t columns_;
  std::string svg_;
};

// The first tiles of an output plane.
std::vector<npu::Patch> RunsOf(const npu::Workload& work, const npu::Plan& plan) {
  const int64_t width = IsPooling(work) ? plan.tile_m : StripWidth(work, plan);
  std::vector<npu::Patch> runs;
  for (int64_t s = 0; s * width < work.columns.out; ++s) {
    const Range strip = Piece(s, width, work.columns.out);
    const int64_t positions = work.rows.out * strip.Size();
    int64_t length = work.pass == npu::Pass::kWeightGradient ? plan.tile_k : plan.tile_m;
    if (IsPooling(work)) length = strip.Size();
    for (int64_t i = 0; i * length < positions; ++i) {
      if (std::ssize(runs) == kMaxDrawnTiles) return runs;
      runs.push_back({strip, Piece(i, length, positions), {0, 1}});
    }
  }
  return runs;
}

Range InputsUnder(const npu::Window& window, const Range& outputs) {
  return {std::max<int64_t>(outputs.begin * window.stride - window.pad, 0),
          std::min((outputs.end - 1) * window.stride - window.pad + window.Extent(), window.in)};
}

std::string PooledSourcePanel(const npu::Workload& work, const npu::Patch& first) {
  Panel panel(0, work.rows.in, work.columns.in, "a plane of x");
  panel.Cover(InputsUnder(work.rows, {0, 1}), InputsUnder(work.columns, first.strip), Colour(0));
  return panel.Finish("what the first tile reads, a row at a time");
}

// The first slabs, and the largest of those under the drawn tiles.
std::string SourcePanel(const npu::Workload& work, const npu::Plan& plan,
                        const std::vector<npu::Patch>& runs) {
  const auto image = npu::StagedImage::Source(work, plan);
  Panel panel(0, work.rows.in, work.columns.in,
              fmt::format("a plane of {}", Name(work.source.role)));
  npu::Patch largest = image.SlabOf(runs.front(), 1);
  npu::Patch previous;
  int64_t slabs = 0;
  for (int64_t i = 0; i < std::ssize(runs); ++i) {
    const npu::Patch slab = image.SlabOf(runs[i], 1);
    if (image.BytesOf(slab) > image.BytesOf(largest)) largest = slab;
    if (std::exchange(previous, slab) == slab || ++slabs > kDrawnSlabs) continue;
    const auto [rows, columns] = image.FootprintOf(slab);
    panel.Cover(rows, columns, Colour(i), "fill-opacity='0.6'");
  }
  const auto [rows, columns] = image.FootprintOf(largest);
  panel.Cover(rows, columns, "none", "stroke='black' stroke-width='2' stroke-dasharray='6 3'");
  return panel.Finish("the first slabs in L1; dashed: the largest");
}

std::string OutputPanel(const npu::Workload& work, const std::vector<npu::Patch>& runs) {
  Panel panel(1, work.rows.out, work.columns.out,
              fmt::format("a plane of {}", Name(work.outputs.role)));
  for (int64_t i = 0; i < std::ssize(runs); ++i) panel.CoverRun(runs[i], Colour(i));
  return panel.Finish(fmt::format("{}{} tiles of positions",
                                  std::ssize(runs) == kMaxDrawnTiles ? "the first " : "",
                                  runs.size()));
}

std::string MatrixPanel(const npu::Workload& work, const npu::Plan& plan) {
  const npu::Extents extents = MatrixExtents(work, plan);
  const int64_t units = WorkUnits(work, plan);
  Panel panel(2, extents.m, extents.n, "the first result, M x N");
  int64_t core = 0;
  int64_t drawn = 0;
  for (int64_t unit = 0; unit < units && drawn < kMaxDrawnTiles; ++unit) {
    const npu::TileBlock block = BlockOf(work, plan, unit);
    if (block.matrix > 0) break;
    while (unit >= npu::Share(core, plan.cores, units).end) ++core;
    for (int64_t m = block.m_tiles.begin; m < block.m_tiles.end; ++m) {
      for (int64_t n = block.n_tiles.begin; n < block.n_tiles.end && drawn++ < kMaxDrawnTiles;
           ++n) {
        panel.Cover(Piece(m, plan.tile_m, extents.m), Piece(n, plan.tile_n, extents.n),
                    Colour(core), "stroke='white'", std::to_string(core));
      }
    }
  }
  return panel.Finish(fmt::format("L0C tiles of {} x {}, by core", plan.tile_m, plan.tile_n));
}

std::string Bar(const Simulation& simulation, npu::Buffer buffer, double top) {
  constexpr double kLeft = 65;
  constexpr double kLength = 610;
  constexpr double kHeight = 18;
  const int64_t capacity = simulation.chip.capacity[buffer];
  const int64_t reserved = simulation.allocation.peak_bytes[buffer];
  const auto length = [&](int64_t bytes) {
    return Scaled(bytes, std::max(capacity, reserved), kLength);
  };
  std::string svg =
      Label(kMargin, top + 13, Name(buffer)) + FilledBox(kLeft, top, kLength, kHeight, kGrey);
  for (const npu::Slot slot : AllValues<npu::Slot>()) {
    const npu::Reservation& reservation = simulation.allocation.slots[slot];
    for (int64_t copy = 0; reservation.at.buffer == buffer && copy < reservation.copies; ++copy) {
      const double x = kLeft + length(reservation.CopyAt(copy).offset);
      svg += FilledBox(x, top, length(reservation.bytes), kHeight,
                       Colour(static_cast<int64_t>(slot)), "stroke='white' stroke-width='0.5'");
      if (length(reservation.bytes) > 50) svg += Label(x + 4, top + 13, Name(slot));
    }
  }
  std::string figures = fmt::format("{} of {} bytes", reserved, capacity);
  if (simulation.usage) {
    svg += FilledBox(kLeft, top + kHeight + 1, length(simulation.usage->touched[buffer]), 3,
                     "#333333");
    figures += fmt::format(", {} touched", simulation.usage->touched[buffer]);
  }
  if (reserved <= capacity) return svg + Label(kLeft + kLength + 15, top + 13, figures);
  return svg + FilledBox(kLeft + length(capacity) - 1, top - 3, 2, kHeight + 6, kRed) +
         Label(kLeft + kLength + 15, top + 13,
               fmt::format("{}: {} over", figures, reserved - capacity),
               fmt::format("fill='{}'", kRed));
}

}  // namespace

std::string ToSvg(const Simulation& simulation) {
  const npu::Workload& work = simulation.work;
  const auto& refusal = simulation.allocation.refusal;
  const std::vector<npu::Patch> runs = RunsOf(work, simulation.plan);
  std::string svg =
      Label(kMargin, 30, ToString(simulation.problem), "font-size='15' font-weight='bold'");
  svg += Label(
      kMargin, 54,
      fmt::format("kernel {} on the simulated {}: {}", Name(simulation.plan.kernel),
                  simulation.chip.name, refusal ? "does not fit: " + ToString(*refusal) : "fits"),
      fmt::format("font-size='14' fill='{}'", refusal ? kRed : "black"));
  svg += OutputPanel(work, runs);
  svg += IsPooling(work)
             ? PooledSourcePanel(work, runs.front())
             : SourcePanel(work, simulation.plan, runs) + MatrixPanel(work, simulation.plan);
  svg += Label(kMargin, kBarsTop - 12,
               simulation.usage ? "one core's buffers: reserved in colour, touched as a line"
                                : "one core's buffers, as reserved",
               "font-weight='bold'");
  double top = kBarsTop;
  for (const npu::Buffer buffer : npu::kLocalBuffers) {
    if (simulation.chip.capacity[buffer] == 0) continue;
    svg += Bar(simulation, buffer, top);
    top += kBarPitch;
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "shape-rendering='crispEdges' font-family='sans-serif' font-size='12'>\n{2}{3}</svg>\n",
      kWidth, top + 10, FilledBox(0, 0, kWidth, top + 10, "white"), svg);
}

}  // namespace convcheck
