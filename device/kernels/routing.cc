#include "device/kernels/routing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/checked.h"
#include "device/kernels/source/parameters.cuh"

namespace convcheck::kernels {
namespace {

// Leaves room for a loop's last step past the end.
constexpr int64_t kMaxElements = (int64_t{1} << 31) - (int64_t{1} << 18);
// Leaves room for the sum of two positions.
constexpr double kMaxReach = 1 << 30;

constexpr int64_t kMaxGridRows = 512;
constexpr int64_t kElementsPerGridRow = 1024;

double Reach(const Case& problem, const Axis& axis) {
  const auto windows = static_cast<double>(OutputSize(problem, axis) + kStripRows);
  return windows * static_cast<double>(axis.stride) +
         static_cast<double>(axis.kernel) * static_cast<double>(axis.dilation) +
         static_cast<double>(std::abs(axis.pad) + std::abs(axis.pad_end));
}

int64_t Taps(const Case& problem) { return CheckedProduct(PerAxis(problem, &Axis::kernel)); }

}  // namespace

Axis HeightAxis(const Case& problem) { return problem.axes.size() > 1 ? problem.axes[0] : Axis{}; }

std::optional<Layout> DenseLayoutOf(const Case& problem, Role role) {
  const TensorSpec spec = SpecOf(problem, role);
  for (const Layout layout : {Layout::kChannelsFirst, Layout::kChannelsLast}) {
    if (IsDense(spec.shape, spec.strides, layout)) return layout;
  }
  return std::nullopt;
}

Refusal IndexRefusal(const Case& problem) {
  for (const Role role : {Role::kX, Role::kY, Role::kW}) {
    if (role == Role::kW && !HasWeights(problem)) continue;
    const TensorSpec spec = SpecOf(problem, role);
    if (SpanInElements(spec.shape, spec.strides) > kMaxElements) {
      return "a tensor is too large for 32-bit offsets";
    }
  }
  double taps = 1;
  for (const Axis& axis : problem.axes) {
    taps *= static_cast<double>(axis.kernel);
    if (Reach(problem, axis) + static_cast<double>(axis.in) > kMaxReach || taps > kMaxReach) {
      return "a window reaches too far for 32-bit positions";
    }
  }
  if (problem.op == Op::kLrn && static_cast<double>(problem.c) > kMaxReach) {
    return "a window reaches too far for 32-bit positions";
  }
  return std::nullopt;
}

Refusal GlobalPoolRefusal(const Case& problem) {
  if (problem.op != Op::kPool) return "it is not pooling";
  for (const Axis& axis : problem.axes) {
    if (axis.kernel != axis.in) return "the kernel is not the size of the input";
    if (KernelExtent(axis) != axis.kernel) return "the window is dilated";
    if (axis.pad != 0) return "padding shifts the window";
    if (OutputSize(problem, axis) != 1) return "a plane has more than one output";
  }
  if (!DenseLayoutOf(problem, Role::kX) || !DenseLayoutOf(problem, Role::kY)) {
    return "a tensor is not dense";
  }
  if (problem.n * CeilDiv(problem.c, kLeastWarpSize) > kMaxGridColumns) {
    return "there are more planes than the grid has room for";
  }
  return IndexRefusal(problem);
}

std::vector<DepthwiseVariant> AllDepthwiseVariants() {
  std::vector<DepthwiseVariant> variants;
  for (const int filter : {3, 4, kAny}) {
    for (const int stride_h : {1, 2}) {
      for (const int stride_w : {1, 2}) variants.push_back({filter, stride_h, stride_w});
    }
    variants.push_back({filter, kAny, kAny});
  }
  return variants;
}

std::string NameOf(const DepthwiseVariant& variant) {
  const auto size = [](int h, int w) { return h == kAny ? "any" : fmt::format("{}x{}", h, w); };
  return fmt::format("depthwise:{}_s{}", size(variant.filter, variant.filter),
                     size(variant.stride_h, variant.stride_w));
}

Refusal DepthwiseDomainRefusal(const Case& problem) {
  if (problem.op != Op::kConv || problem.groups != problem.c) {
    return "the only convolution is depthwise: conv with groups=c";
  }
  if (problem.axes.size() > 2) return "depthwise convolution is 1D or 2D";
  if (problem.out_dtype.value_or(problem.dtype) != problem.dtype) {
    return "the output must have the input's type";
  }
  for (const Role role : {Role::kX, Role::kW, Role::kY}) {
    if (!DenseLayoutOf(problem, role)) return "depthwise convolution needs dense tensors";
  }
  return std::nullopt;
}

DepthwiseVariant ChooseDepthwiseVariant(const Case& problem) {
  const Axis h = HeightAxis(problem);
  const Axis& w = WidthAxis(problem);
  DepthwiseVariant variant;
  const bool plain = problem.k == problem.c && h.dilation == 1 && w.dilation == 1;
  if (plain && h.kernel == w.kernel && (h.kernel == 3 || h.kernel == 4)) {
    variant.filter = static_cast<int>(h.kernel);
  }
  if (h.stride <= 2 && w.stride <= 2) {
    variant.stride_h = static_cast<int>(h.stride);
    variant.stride_w = static_cast<int>(w.stride);
  }
  return variant;
}

DepthwiseLaunch DepthwiseLaunchOf(const Case& problem) {
  const int64_t walked = problem.dir == Direction::kBackwardData
                             ? CountOf(problem, Role::kX) / problem.c
                             : CountOf(problem, Role::kY) / problem.k;
  const int64_t filter_bytes = CountOf(problem, Role::kW) / problem.c * SizeOf(problem.dtype);
  return {.grid_columns = problem.c,
          .grid_rows = std::clamp<int64_t>(walked / kElementsPerGridRow, 1, kMaxGridRows),
          .shared_bytes = problem.dir == Direction::kBackwardWeights ? 0 : filter_bytes};
}

Refusal DepthwiseLimitRefusal(const Case& problem, const DeviceLimits& limits) {
  if (const Refusal refusal = IndexRefusal(problem)) return refusal;
  const DepthwiseLaunch launch = DepthwiseLaunchOf(problem);
  if (launch.shared_bytes > limits.shared_bytes) {
    return "one channel's filters do not fit in shared memory";
  }
  if (launch.grid_columns > kMaxGridColumns) return "there are more channels than grid columns";
  if (problem.dir == Direction::kBackwardWeights &&
      launch.grid_rows * problem.k * (Taps(problem) + 1) > kMaxElements) {
    return "the partial sums are too many for 32-bit offsets";
  }
  return std::nullopt;
}

}  // namespace convcheck::kernels
