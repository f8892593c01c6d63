// Values for Numerics::transform_factor.
#pragma once

namespace convcheck {

// How much Winograd's transforms can magnify roundings. Along one axis, an output's terms add up in
// magnitude to at most sum_j |A_ij| * |G_j| * |B_j| (row sums of the output, filter and input
// transforms) where the direct sum has 3: that is 8 for F(2, 3) and 48 for F(4, 3). The larger
// factor also stands in for FFTs and unknown tiles, for which no figure is derived.
constexpr double kSmallTileFactor = (8.0 / 3) * (8.0 / 3);
constexpr double kLargeTileFactor = (48.0 / 3) * (48.0 / 3);

}  // namespace convcheck
