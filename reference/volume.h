// Every tensor of the reference is seen as (N, C, depth, height, width): a lower rank has leading
// spatial axes of size 1. This is the reference's own index arithmetic; nothing else uses it.
#pragma once

#include <algorithm>
#include <array>
#include <unsupported/Eigen/CXX11/Tensor>

#include "core/tensor.h"

namespace convcheck::reference {

using Point = std::array<int64_t, 3>;
using Axes = std::array<Axis, 3>;

inline Axes LiftedAxes(const Case& problem) {
  Axes axes;
  std::ranges::copy_backward(problem.axes, axes.end());
  return axes;
}

inline Point Lifted(const Dims& spatial) {
  Point size = {1, 1, 1};
  std::ranges::copy_backward(spatial, size.end());
  return size;
}

// Scalar is double, or const double for an input.
template <typename Scalar>
class Volume {
 public:
  Volume(Scalar* values, const Dims& shape) : tensor_(values, Sizes(shape)) {}

  Scalar& operator()(int64_t outer, int64_t channel, const Point& point) {
    return tensor_(outer, channel, point[0], point[1], point[2]);
  }

 private:
  static std::array<Eigen::Index, 5> Sizes(const Dims& shape) {
    std::array<Eigen::Index, 5> sizes = {shape[0], shape[1], 1, 1, 1};
    std::copy_backward(shape.begin() + 2, shape.end(), sizes.end());
    return sizes;
  }

  Eigen::TensorMap<Eigen::Tensor<Scalar, 5, Eigen::RowMajor>> tensor_;
};

inline Volume<const double> View(const Case& problem, const Tensors& inputs, Role role) {
  return {inputs.at(role).data(), ShapeOf(problem, role)};
}

// Adds a tensor of zeros to `outputs`.
inline Volume<double> Zeros(const Case& problem, Tensors& outputs, Role role) {
  Values& values = outputs[role] = Values(CountOf(problem, role));
  return {values.data(), ShapeOf(problem, role)};
}

template <typename Visitor>
void ForEachPoint(const Point& size, Visitor visit) {
  for (int64_t d = 0; d < size[0]; ++d) {
    for (int64_t h = 0; h < size[1]; ++h) {
      for (int64_t w = 0; w < size[2]; ++w) visit(Point{d, h, w});
    }
  }
}

inline bool Contains(const Point& size, const Point& point) {
  return 0 <= point[0] && point[0] < size[0] && 0 <= point[1] && point[1] < size[1] &&
         0 <= point[2] && point[2] < size[2];
}

// The point that lies under one tap of one window.
inline Point Under(const Axes& axes, const Point& window, const Point& tap) {
  const auto along = [&](size_t i) {
    return window[i] * axes[i].stride + tap[i] * axes[i].dilation - axes[i].pad;
  };
  return {along(0), along(1), along(2)};
}

}  // namespace convcheck::reference
