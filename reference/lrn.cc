// Local response normalisation: y = x * scale^-beta, with scale = shift + alpha * mean of x^2 over
// a window. Places outside the tensor count as zeros.

#include <cmath>

#include "reference/reference.h"
#include "reference/volume.h"

namespace convcheck::reference {
namespace {

double WindowArea(const Case& problem) {
  const bool across = problem.lrn.mode == LrnMode::kAcross;
  return std::pow(problem.lrn.size, across ? 1 : problem.axes.size());
}

// Calls visit(n, c, point, neighbour's c, neighbour's point) for each element of each window.
template <typename Visitor>
void ForEachNeighbour(const Case& problem, const Conventions& conventions, Visitor visit) {
  using Even = Conventions::EvenLrnWindow;
  const int64_t size = problem.lrn.size;
  const int64_t before = conventions.even_lrn_window == Even::kBefore ? size / 2 : (size - 1) / 2;
  const int64_t after = conventions.even_lrn_window == Even::kAfter ? size / 2 : (size - 1) / 2;
  const int64_t channel_reach = problem.lrn.mode == LrnMode::kAcross ? 1 : 0;
  const int64_t spatial_reach = 1 - channel_reach;
  const auto first = [&](int64_t at, int64_t reach) {
    return std::max<int64_t>(at - reach * before, 0);
  };
  const auto last = [&](int64_t at, int64_t reach, int64_t length) {
    return std::min(at + reach * after, length - 1);
  };

  const Point in_size = Lifted(PerAxis(problem, &Axis::in));
  for (int64_t n = 0; n < problem.n; ++n) {
    for (int64_t c = 0; c < problem.c; ++c) {
      ForEachPoint(in_size, [&](const Point& at) {
        Point corner{};
        Point window{};
        for (size_t i = 0; i < at.size(); ++i) {
          corner[i] = first(at[i], spatial_reach);
          window[i] = last(at[i], spatial_reach, in_size[i]) - corner[i] + 1;
        }
        for (int64_t j = first(c, channel_reach); j <= last(c, channel_reach, problem.c); ++j) {
          ForEachPoint(window, [&](const Point& step) {
            visit(n, c, at, j,
                  Point{corner[0] + step[0], corner[1] + step[1], corner[2] + step[2]});
          });
        }
      });
    }
  }
}

}  // namespace

Values LrnScale(const Case& problem, const Values& x_values, const Conventions& conventions) {
  Values scale(x_values.size());
  Volume<const double> x(x_values.data(), ShapeOf(problem, Role::kX));
  Volume<double> squares(scale.data(), ShapeOf(problem, Role::kX));
  ForEachNeighbour(problem, conventions,
                   [&](int64_t n, int64_t c, const Point& at, int64_t j, const Point& near) {
                     squares(n, c, at) += x(n, j, near) * x(n, j, near);
                   });
  const double area = WindowArea(problem);
  for (double& value : scale) value = problem.lrn.shift + problem.lrn.alpha / area * value;
  return scale;
}

Tensors LocalResponseNorm(const Case& problem, const Tensors& inputs,
                          const Conventions& conventions) {
  const Lrn& lrn = problem.lrn;
  const Values& x_values = inputs.at(Role::kX);
  const Values scale = LrnScale(problem, x_values, conventions);
  if (problem.dir == Direction::kForward) {
    Values y(x_values.size());
    for (size_t i = 0; i < y.size(); ++i) y[i] = x_values[i] * std::pow(scale[i], -lrn.beta);
    return {{Role::kY, y}};
  }

  // An element reaches its own output directly, and its neighbours' outputs through their scales.
  const Values& dy = inputs.at(Role::kDy);
  Values dx_values(dy.size());
  Values dscale_values(dy.size());
  for (size_t i = 0; i < dy.size(); ++i) {
    dx_values[i] = dy[i] * std::pow(scale[i], -lrn.beta);
    dscale_values[i] = dy[i] * x_values[i] * -lrn.beta * std::pow(scale[i], -lrn.beta - 1);
  }
  auto x = View(problem, inputs, Role::kX);
  Volume<double> dx(dx_values.data(), ShapeOf(problem, Role::kX));
  Volume<double> dscale(dscale_values.data(), ShapeOf(problem, Role::kX));
  const double area = WindowArea(problem);
  ForEachNeighbour(problem, conventions,
                   [&](int64_t n, int64_t c, const Point& at, int64_t j, const Point& near) {
                     dx(n, j, near) += dscale(n, c, at) * lrn.alpha / area * 2 * x(n, j, near);
                   });
  return {{Role::kDx, dx_values}};
}

}  // namespace convcheck::reference
