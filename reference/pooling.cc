// Max and average pooling. Each (n, c) plane is one row of a matrix, and is pooled alone.

#include <cmath>

#include "reference/reference.h"
#include "reference/volume.h"

namespace convcheck::reference {
namespace {

using Planes = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using InputPlanes = Eigen::Map<const Planes>;
using OutputPlanes = Eigen::Map<Planes>;

InputPlanes PlanesOf(const Case& problem, const Values& values) {
  return {values.data(), problem.n * problem.c, std::ssize(values) / (problem.n * problem.c)};
}

OutputPlanes ZeroPlanes(const Case& problem, Tensors& outputs, Role role) {
  Values& values = outputs[role] = Values(CountOf(problem, role));
  return {values.data(), problem.n * problem.c, std::ssize(values) / (problem.n * problem.c)};
}

template <typename Visitor>
void ForEachWindow(const Case& problem, Visitor visit) {
  const int64_t planes = problem.n * problem.c;
  const int64_t outputs = CountOf(problem, Role::kY) / planes;
  for (int64_t out = 0; out < outputs; ++out) {
    const PoolWindow window = PoolWindowAt(problem, out);
    for (int64_t plane = 0; plane < planes; ++plane) visit(plane, out, window);
  }
}

// The position of the first maximum, a NaN counting as the greatest; -1 if there is none.
int64_t ArgMax(const InputPlanes& x, int64_t plane, const PoolWindow& window,
               const Conventions& conventions) {
  int64_t best = -1;
  for (const int64_t in : window.inputs) {
    if (!std::isnan(x(plane, in))) {
      if (best < 0 || x(plane, in) > x(plane, best)) best = in;
    } else if (conventions.nan_in_max != Conventions::NanInMax::kIgnored) {
      return in;
    }
  }
  return best;
}

Tensors MaxForward(const Case& problem, const Tensors& inputs, const Conventions& conventions) {
  Tensors outputs;
  const InputPlanes x = PlanesOf(problem, inputs.at(Role::kX));
  OutputPlanes y = ZeroPlanes(problem, outputs, Role::kY);
  OutputPlanes index = ZeroPlanes(problem, outputs, Role::kIndex);
  const double floor = conventions.empty_max == Conventions::EmptyMax::kLowestFinite
                           ? Traits(problem.dtype).lowest
                           : -std::numeric_limits<double>::infinity();
  ForEachWindow(problem, [&](int64_t plane, int64_t out, const PoolWindow& window) {
    const int64_t best = ArgMax(x, plane, window, conventions);
    y(plane, out) = best < 0 || x(plane, best) < floor ? floor : x(plane, best);
    index(plane, out) = static_cast<double>(best);
  });
  return outputs;
}

Tensors MaxGradient(const Case& problem, const Tensors& inputs, const Conventions& conventions) {
  Tensors outputs;
  const InputPlanes x = PlanesOf(problem, inputs.at(Role::kX));
  const InputPlanes dy = PlanesOf(problem, inputs.at(Role::kDy));
  OutputPlanes dx = ZeroPlanes(problem, outputs, Role::kDx);
  ForEachWindow(problem, [&](int64_t plane, int64_t out, const PoolWindow& window) {
    const int64_t best = ArgMax(x, plane, window, conventions);
    if (best >= 0) dx(plane, best) += dy(plane, out);
  });
  return outputs;
}

Tensors AverageForward(const Case& problem, const Tensors& inputs, const Conventions& conventions) {
  Tensors outputs;
  const InputPlanes x = PlanesOf(problem, inputs.at(Role::kX));
  OutputPlanes y = ZeroPlanes(problem, outputs, Role::kY);
  ForEachWindow(problem, [&](int64_t plane, int64_t out, const PoolWindow& window) {
    for (const int64_t in : window.inputs) y(plane, out) += x(plane, in);
    if (!window.inputs.empty()) y(plane, out) /= PoolDivisor(problem, window, conventions);
  });
  return outputs;
}

Tensors AverageGradient(const Case& problem, const Tensors& inputs,
                        const Conventions& conventions) {
  Tensors outputs;
  const InputPlanes dy = PlanesOf(problem, inputs.at(Role::kDy));
  OutputPlanes dx = ZeroPlanes(problem, outputs, Role::kDx);
  ForEachWindow(problem, [&](int64_t plane, int64_t out, const PoolWindow& window) {
    for (const int64_t in : window.inputs) {
      dx(plane, in) += dy(plane, out) / PoolDivisor(problem, window, conventions);
    }
  });
  return outputs;
}

}  // namespace

PoolWindow PoolWindowAt(const Case& problem, int64_t output) {
  const Axes axes = LiftedAxes(problem);
  const Point in_size = Lifted(PerAxis(problem, &Axis::in));
  const Point out_size = Lifted(OutputSizes(problem));
  const Point out = {output / out_size[2] / out_size[1], output / out_size[2] % out_size[1],
                     output % out_size[2]};
  const auto within_padding = [&](const Point& in) {
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int i) {
      return in[i] < axes[i].in + std::max<int64_t>(axes[i].pad_end, 0);
    });
  };
  PoolWindow window;
  ForEachPoint(Lifted(PerAxis(problem, &Axis::kernel)), [&](const Point& tap) {
    ++window.taps;
    const Point in = Under(axes, out, tap);
    if (within_padding(in)) ++window.padded_taps;
    if (Contains(in_size, in)) {
      window.inputs.push_back((in[0] * in_size[1] + in[1]) * in_size[2] + in[2]);
    }
  });
  return window;
}

double PoolDivisor(const Case& problem, const PoolWindow& window, const Conventions& conventions) {
  if (problem.pool_mode == PoolMode::kAverageNoPad)
    return static_cast<double>(window.inputs.size());
  const bool whole = conventions.average_divisor == Conventions::AverageDivisor::kWholeKernel;
  return static_cast<double>(whole ? window.taps : window.padded_taps);
}

Tensors Pooling(const Case& problem, const Tensors& inputs, const Conventions& conventions) {
  const bool forward = problem.dir == Direction::kForward;
  if (problem.pool_mode == PoolMode::kMax) {
    return (forward ? MaxForward : MaxGradient)(problem, inputs, conventions);
  }
  return (forward ? AverageForward : AverageGradient)(problem, inputs, conventions);
}

}  // namespace convcheck::reference
