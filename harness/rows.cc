#include "harness/rows.h"

#include <algorithm>
#include <span>

#include "core/checked.h"

namespace convcheck {
namespace {

// The tensor's axes as rows that start at 0, innermost first, with neighbours joined.
std::vector<Row> AxesByStride(const TensorSpec& spec) {
  std::vector<Row> axes;
  int64_t position_step = 1;
  for (size_t axis = spec.shape.size(); axis-- > 0; position_step *= spec.shape[axis]) {
    if (spec.shape[axis] == 1) continue;
    const Row row{
        .length = spec.shape[axis], .step = spec.strides[axis], .position_step = position_step};
    if (!axes.empty() && axes.back().length * axes.back().step == row.step) {
      axes.back().length *= row.length;
    } else {
      axes.push_back(row);
    }
  }
  if (axes.empty()) axes.emplace_back();
  std::ranges::sort(axes, {}, &Row::step);
  return axes;
}

void Walk(Row row, std::span<const Row> outer, const std::function<void(const Row&)>& visit) {
  if (outer.empty()) return visit(row);
  const Row& axis = outer.back();
  for (int64_t i = 0; i < axis.length; ++i) {
    Walk(row, outer.first(outer.size() - 1), visit);
    row.offset += axis.step;
    row.position += axis.position_step;
  }
}

}  // namespace

void ForEachRow(const TensorSpec& spec, const std::function<void(const Row&)>& visit) {
  const std::vector<Row> axes = AxesByStride(spec);
  Walk(axes.front(), std::span(axes).subspan(1), visit);
}

bool HasGaps(const TensorSpec& spec) {
  return SpanInElements(spec.shape, spec.strides) != CheckedProduct(spec.shape);
}

}  // namespace convcheck
