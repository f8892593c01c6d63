#include "core/case_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/checked.h"
#include "core/tensor.h"

namespace convcheck {
namespace {

// Leaves room for sums of a few sizes, so that code past validation needs no checks.
constexpr int64_t kMaxSize = int64_t{1} << 60;

std::string Joined(const Dims& values) { return fmt::format("{}", fmt::join(values, "x")); }

template <typename Value>
void Require(bool holds, std::string_view key, const Value& value, std::string_view demand) {
  if (!holds) throw InputError(fmt::format("{}={}: {}", key, value, demand));
}

void RequireAtLeast(int64_t least, std::string_view key, const Dims& values) {
  for (const int64_t value : values) {
    if (value > kMaxSize || value < -kMaxSize) {
      Require(false, key, Joined(values), "sizes overflow past 2^60");
    }
    if (value < least)
      Require(false, key, Joined(values), fmt::format("must be at least {}", least));
  }
}

void ValidateTypes(const Case& problem) {
  const std::string_view dtype = Name(problem.dtype);
  const bool integer = IsInteger(problem.dtype);
  Require(problem.dtype != DType::kS32 && problem.dtype != DType::kS64, "dtype", dtype,
          "must be one of f32, f64, f16, bf16, s8, u8");
  Require(HasWeights(problem) || problem.dir != Direction::kBackwardWeights, "dir",
          Name(problem.dir), "only conv and deconv have weights");
  Require(!integer || HasWindow(problem), "dtype", dtype, "lrn and dropout need a float type");
  Require(!integer || HasWeights(problem) || problem.dir == Direction::kForward, "dtype", dtype,
          "the gradient of pooling needs a float type");
  Require(problem.math == MathMode::kStrict || problem.dtype == DType::kF32, "math",
          Name(problem.math), "needs dtype=f32");
  if (problem.out_dtype) {
    const std::string_view out = Name(*problem.out_dtype);
    Require(problem.out_dtype != DType::kS64, "out_dtype", out, "only indices are s64");
    Require(integer || !IsInteger(*problem.out_dtype), "out_dtype", out,
            "an integer output needs dtype=s8 or u8");
  }
}

void ValidateSizes(const Case& problem) {
  RequireAtLeast(1, "n", {problem.n});
  RequireAtLeast(1, "c", {problem.c});
  RequireAtLeast(1, "k", {problem.k});
  RequireAtLeast(1, "groups", {problem.groups});
  const Dims in = PerAxis(problem, &Axis::in);
  Require(!in.empty() && in.size() <= kMaxRank, "in", Joined(in), "must have 1 to 3 axes");
  RequireAtLeast(1, "in", in);
  RequireAtLeast(1, "kernel", PerAxis(problem, &Axis::kernel));
  RequireAtLeast(1, "stride", PerAxis(problem, &Axis::stride));
  RequireAtLeast(1, "dilation", PerAxis(problem, &Axis::dilation));
  RequireAtLeast(-kMaxSize, "pad", PerAxis(problem, &Axis::pad));
  RequireAtLeast(-kMaxSize, "pad_end", PerAxis(problem, &Axis::pad_end));
  RequireAtLeast(0, "output_pad", PerAxis(problem, &Axis::output_pad));
  if (problem.c % problem.groups != 0 || problem.k % problem.groups != 0) {
    throw InputError(
        fmt::format("groups={}: must divide c={} and k={}", problem.groups, problem.c, problem.k));
  }
  for (const Axis& axis : problem.axes) {
    Require(!problem.global || axis == Axis{.in = axis.in, .kernel = axis.in}, "kernel", "global",
            "takes no stride, padding or dilation");
  }
}

void ValidateCoefficients(const Case& problem) {
  const Lrn& lrn = problem.lrn;
  RequireAtLeast(1, "size", {lrn.size});
  Require(std::isfinite(lrn.alpha) && lrn.alpha >= 0, "alpha", lrn.alpha, "must be 0 or more");
  Require(std::isfinite(lrn.beta) && lrn.beta >= 0, "beta", lrn.beta, "must be 0 or more");
  Require(std::isfinite(lrn.shift) && lrn.shift > 0, "shift", lrn.shift, "must be more than 0");
  Require(problem.p >= 0 && problem.p <= 1, "p", problem.p, "must be from 0 to 1");
}

void ValidateOutput(const Case& problem) {
  for (const Axis& axis : problem.axes) {
    const int64_t out = OutputSize(problem, axis);
    if (out < 1) {
      throw InputError(fmt::format(
          "kernel={} leaves no output for in={} with stride={} pad={} pad_end={} dilation={}",
          axis.kernel, axis.in, axis.stride, axis.pad, axis.pad_end, axis.dilation));
    }
    if (out > kMaxSize || KernelExtent(axis) > kMaxSize) throw OverflowError();
  }
}

void ValidatePlacement(const Case& problem, Role role) {
  const Placement& placement = PlacementOf(problem, role);
  if (placement != Placement{}) {
    RequireAtLeast(0, fmt::format("{}_offset", Name(role)), {placement.offset});
  }
  const Dims shape = ShapeOf(problem, role);
  if (!placement.strides.empty()) {
    const std::string key = fmt::format("{}_strides", Name(role));
    const std::string value = Joined(placement.strides);
    Require(placement.strides.size() == shape.size(), key, value,
            fmt::format("needs one stride for each axis of the shape {}", Joined(shape)));
    RequireAtLeast(1, key, placement.strides);
    Require(IsNested(shape, placement.strides), key, value,
            fmt::format("makes elements of the shape {} overlap", Joined(shape)));
  }
  const TensorSpec spec = SpecOf(problem, role);
  CheckedMul(CheckedAdd(SpanInElements(spec.shape, spec.strides), spec.offset), sizeof(double));
}

std::string DescribeSizes(const Case& problem) {
  std::string text = fmt::format("n={} c={}", problem.n, problem.c);
  if (HasWeights(problem)) text += fmt::format(" k={}", problem.k);
  const auto add = [&](std::string_view key, const Dims& values, int64_t plain) {
    if (values != Dims(values.size(), plain)) text += fmt::format(" {}={}", key, Joined(values));
  };
  add("in", PerAxis(problem, &Axis::in), 0);
  add("kernel", PerAxis(problem, &Axis::kernel), 1);
  add("stride", PerAxis(problem, &Axis::stride), 1);
  add("pad", PerAxis(problem, &Axis::pad), 0);
  add("pad_end", PerAxis(problem, &Axis::pad_end), 0);
  add("dilation", PerAxis(problem, &Axis::dilation), 1);
  for (const Role role : {Role::kX, Role::kW, Role::kY}) {
    add(fmt::format("{}_strides", Name(role)), PlacementOf(problem, role).strides, 0);
    add(fmt::format("{}_offset", Name(role)), {PlacementOf(problem, role).offset}, 0);
  }
  return text;
}

int64_t PlainestPadEnd(const Case& problem, const Axis& axis) {
  const int64_t tight = TightPadEnd(problem, axis);
  // A padded average counts the padding under a window that overhangs it.
  const bool counts_padding = problem.op == Op::kPool && problem.pool_mode == PoolMode::kAverage;
  if (counts_padding && axis.pad_end < tight) return axis.pad_end;
  const auto is_equivalent = [&](int64_t pad_end) {
    Axis changed = axis;
    changed.pad_end = pad_end;
    return OutputSize(problem, changed) == OutputSize(problem, axis) &&
           (!counts_padding || pad_end >= tight);
  };
  if (is_equivalent(axis.pad)) return axis.pad;
  if (is_equivalent(0)) return 0;
  // The equivalent values form one interval: bisect for its end nearest to 0.
  int64_t inside = axis.pad_end;
  int64_t outside = 0;
  while (std::abs(inside - outside) > 1) {
    const int64_t middle = outside + (inside - outside) / 2;
    (is_equivalent(middle) ? inside : outside) = middle;
  }
  return inside;
}

void SimplifyPadding(Case& problem) {
  for (Axis& axis : problem.axes) {
    if (problem.op == Op::kDeconv) {
      const int64_t tight = TightPadEnd(problem, axis);
      axis.pad_end = std::max(tight, axis.pad);
      axis.output_pad = axis.pad_end - tight;
    } else if (HasWindow(problem)) {
      axis.pad_end = PlainestPadEnd(problem, axis);
    }
  }
}

// Explicit strides override a layout, and are one themselves if they follow its formula.
void SimplifyStrides(const Case& problem, Role role, Placement& placement) {
  if (placement.strides.empty()) return;
  placement.layout.reset();
  const Dims shape = ShapeOf(problem, role);
  for (const Layout layout : {problem.layout, Layout::kChannelsFirst, Layout::kChannelsLast}) {
    if (layout == Layout::kAny || placement.strides != DenseStrides(shape, layout)) continue;
    placement.layout = layout;
    placement.strides.clear();
    return;
  }
}

void SimplifyPlacements(Case& problem) {
  SimplifyStrides(problem, Role::kX, problem.x);
  if (HasWeights(problem)) SimplifyStrides(problem, Role::kW, problem.w);
  SimplifyStrides(problem, Role::kY, problem.y);
  if (problem.x.layout && problem.x.layout == problem.y.layout) problem.layout = *problem.x.layout;
  if (problem.x.layout == problem.layout) problem.x.layout.reset();
  if (problem.y.layout == problem.layout) problem.y.layout.reset();
  if (problem.w.layout == Layout::kAny) problem.w.layout.reset();
}

}  // namespace

void Validate(const Case& problem) {
  ValidateTypes(problem);
  ValidateSizes(problem);
  ValidateCoefficients(problem);
  try {
    ValidateOutput(problem);
    ValidatePlacement(problem, Role::kX);
    if (HasWeights(problem)) ValidatePlacement(problem, Role::kW);
    ValidatePlacement(problem, Role::kY);
  } catch (const OverflowError&) {
    throw InputError(fmt::format("{}: the sizes overflow 64 bits", DescribeSizes(problem)));
  }
}

bool IsValid(const Case& problem) {
  try {
    Validate(problem);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Case Canonical(Case problem) {
  SimplifyPadding(problem);
  SimplifyPlacements(problem);
  if (problem.out_dtype == (IsInteger(problem.dtype) ? DType::kS32 : problem.dtype)) {
    problem.out_dtype.reset();
  }
  // The data gradient never sees the bias.
  if (problem.dir == Direction::kBackwardData) problem.bias = false;
  return problem;
}

}  // namespace convcheck
