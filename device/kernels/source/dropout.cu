// Dropout. Whether an element stays depends only on the key and its logical position, so the mask
// is the same for every layout, launch shape and device.

#include "common.cuh"

namespace convcheck::kernels {

// SplitMix64's output at a position of the stream that starts at `key`.
DEVICE unsigned long long RandomBitsAt(unsigned long long key, unsigned position) {
  unsigned long long bits = key + position * 0x9e3779b97f4a7c15ull;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ull;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebull;
  return bits ^ (bits >> 31);
}

template <typename T>
DEVICE T KeptOrZero(const DropoutParameters& p, bool kept, T value) {
  return kept ? Narrow<T>(Widen(value) / static_cast<Wide<T>>(p.keep_probability)) : T{};
}

// With a null `y` it writes only the mask, which lies like y.
template <typename T>
KERNEL void DropoutForward(DropoutParameters p, const T* __restrict__ x, T* __restrict__ y,
                           unsigned char* __restrict__ mask) {
  if (ThreadInGrid() >= p.walk.count) return;
  const Position at = PositionAt(p.walk, ThreadInGrid());
  unsigned position = at.n * p.walk.c.value + at.c;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    position = position * p.walk.spatial[axis].value + at.spatial[axis];
  }
  const bool kept = RandomBitsAt(p.key, position) >> 11 >= p.threshold;
  mask[Offset(p.y, at)] = kept;
  if (y) y[Offset(p.y, at)] = KeptOrZero(p, kept, x[Offset(p.x, at)]);
}

template <typename T>
KERNEL void DropoutGradient(DropoutParameters p, const T* __restrict__ dy,
                            const unsigned char* __restrict__ mask, T* __restrict__ dx) {
  if (ThreadInGrid() >= p.walk.count) return;
  const Position at = PositionAt(p.walk, ThreadInGrid());
  dx[Offset(p.x, at)] = KeptOrZero(p, mask[Offset(p.y, at)] != 0, dy[Offset(p.y, at)]);
}

}  // namespace convcheck::kernels
