// Pooling of each whole plane into one output. Tensors are dense.
//
// Channels first, a team of threads takes a plane, in 16-byte packs between its unaligned ends.
// Channels last, a block takes `lanes` neighbouring channels of one image, a row of threads for
// each position. Blocks are whole warps, and `team` and `lanes` are powers of two.

#include "common.cuh"

namespace convcheck::kernels {

// A sum, or a maximum and its place in the plane.
template <typename A, bool kMax>
struct Pooled {
  A value = 0;
  int index = -1;

  // Takes the elements of one thread, in rising order.
  DEVICE void Take(A element, int at) {
    if (!kMax) {
      value += element;
    } else if (index < 0 || Displaces(element, value)) {
      value = element;
      index = at;
    }
  }

  DEVICE void Merge(A other, int at) {
    if (!kMax) {
      value += other;
    } else if (at >= 0 &&
               (index < 0 || (at > index ? Displaces(other, value) : !Displaces(value, other)))) {
      value = other;
      index = at;
    }
  }

  // Merges, into the first `lanes` threads of each team, those whose numbers are equal modulo
  // `lanes`. A team that is larger than a warp is the whole block.
  DEVICE void MergeTeam(int team, int lanes) {
    for (int bit = min(team, static_cast<int>(warpSize)) / 2; bit >= lanes; bit /= 2) {
      const A other = ShuffleXor(value, bit);
      Merge(other, kMax ? ShuffleXor(index, bit) : 0);
    }
    if (team <= warpSize) return;
    __shared__ A values[kBlockThreads];
    __shared__ int indices[kBlockThreads];
    values[threadIdx.x] = value;
    if (kMax) indices[threadIdx.x] = index;
    __syncthreads();
    if (threadIdx.x >= lanes) return;
    for (int i = threadIdx.x + warpSize; i < team; i += warpSize) {
      Merge(values[i], kMax ? indices[i] : 0);
    }
  }

  template <typename T>
  DEVICE void Store(int plane, int plane_size, T* y, long long* indices) const {
    if (y) y[plane] = Narrow<T>(kMax ? value : value / plane_size);
    if (kMax) indices[plane] = index;
  }
};

// The gradient of the elements of one plane.
template <typename T, bool kMax>
struct Spread {
  DEVICE Spread(int plane, int plane_size, const T* dy, const long long* indices)
      : value(kMax ? dy[plane] : Narrow<T>(Widen(dy[plane]) / plane_size)),
        index(kMax ? indices[plane] : 0) {}

  DEVICE T At(int at) const { return !kMax || at == index ? value : T{}; }

  T value;
  int index;
};

template <typename T>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(T);
  T elements[kSize];
};

// A plane is `head` elements, `packs` aligned packs, and from `tail` on the rest.
template <typename T>
struct PackedPlane {
  DEVICE PackedPlane(const T* plane, int size) {
    const int misalignment = reinterpret_cast<unsigned long long>(plane) % sizeof(Pack<T>);
    head =
        min(static_cast<int>((sizeof(Pack<T>) - misalignment) % sizeof(Pack<T>) / sizeof(T)), size);
    packs = (size - head) / Pack<T>::kSize;
    tail = head + packs * Pack<T>::kSize;
  }

  int head;
  int packs;
  int tail;
};

DEVICE int PlaneOfTeam(int team) { return blockIdx.x * (blockDim.x / team) + threadIdx.x / team; }

// Max pooling writes `y` unless that is null, and `index`.
template <typename T, bool kMax>
KERNEL void GlobalPoolChannelsFirst(GlobalPoolParameters p, const T* __restrict__ x,
                                    T* __restrict__ y, long long* __restrict__ index) {
  const int plane = PlaneOfTeam(p.team);
  const int member = threadIdx.x & (p.team - 1);
  const bool has_plane = plane < p.batch * p.channels;
  Pooled<Wide<T>, kMax> pooled;
  if (has_plane) {
    x += plane * p.plane;
    const PackedPlane<T> parts(x, p.plane);
    const Pack<T>* packs = reinterpret_cast<const Pack<T>*>(x + parts.head);
    for (int i = member; i < parts.head; i += p.team) pooled.Take(Widen(x[i]), i);
#pragma unroll 4
    for (int i = member; i < parts.packs; i += p.team) {
      const Pack<T> pack = packs[i];
#pragma unroll
      for (int j = 0; j < Pack<T>::kSize; ++j) {
        pooled.Take(Widen(pack.elements[j]), parts.head + i * Pack<T>::kSize + j);
      }
    }
    for (int i = parts.tail + member; i < p.plane; i += p.team) pooled.Take(Widen(x[i]), i);
  }
  pooled.MergeTeam(p.team, 1);
  if (has_plane && member == 0) pooled.Store(plane, p.plane, y, index);
}

template <typename T, bool kMax>
KERNEL void GlobalPoolChannelsFirstGradient(GlobalPoolParameters p, const T* __restrict__ dy,
                                            const long long* __restrict__ index,
                                            T* __restrict__ dx) {
  const int plane = PlaneOfTeam(p.team);
  const int member = threadIdx.x & (p.team - 1);
  if (plane >= p.batch * p.channels) return;
  const Spread<T, kMax> spread(plane, p.plane, dy, index);
  dx += plane * p.plane;
  const PackedPlane<T> parts(dx, p.plane);
  Pack<T>* packs = reinterpret_cast<Pack<T>*>(dx + parts.head);
  for (int i = member; i < parts.head; i += p.team) dx[i] = spread.At(i);
#pragma unroll 4
  for (int i = member; i < parts.packs; i += p.team) {
    Pack<T> pack;
#pragma unroll
    for (int j = 0; j < Pack<T>::kSize; ++j) {
      pack.elements[j] = spread.At(parts.head + i * Pack<T>::kSize + j);
    }
    packs[i] = pack;
  }
  for (int i = parts.tail + member; i < p.plane; i += p.team) dx[i] = spread.At(i);
}

// The part of a channels-last tensor that falls to this thread.
struct Column {
  DEVICE explicit Column(const GlobalPoolParameters& p) {
    const int blocks_per_image = (p.channels - 1) / p.lanes + 1;
    const int n = blockIdx.x / blocks_per_image;
    const int channel = blockIdx.x % blocks_per_image * p.lanes + (threadIdx.x & (p.lanes - 1));
    exists = channel < p.channels;
    plane = n * p.channels + channel;
    offset = n * p.plane * p.channels + channel;
    first = threadIdx.x / p.lanes;
    step = blockDim.x / p.lanes;
  }

  bool exists;
  int plane;
  int offset;
  int first;
  int step;
};

template <typename T, bool kMax>
KERNEL void GlobalPoolChannelsLast(GlobalPoolParameters p, const T* __restrict__ x,
                                   T* __restrict__ y, long long* __restrict__ index) {
  const Column column(p);
  Pooled<Wide<T>, kMax> pooled;
  if (column.exists) {
#pragma unroll 8
    for (int i = column.first; i < p.plane; i += column.step) {
      pooled.Take(Widen(x[column.offset + i * p.channels]), i);
    }
  }
  pooled.MergeTeam(blockDim.x, p.lanes);
  if (column.exists && column.first == 0) pooled.Store(column.plane, p.plane, y, index);
}

template <typename T, bool kMax>
KERNEL void GlobalPoolChannelsLastGradient(GlobalPoolParameters p, const T* __restrict__ dy,
                                           const long long* __restrict__ index,
                                           T* __restrict__ dx) {
  const Column column(p);
  if (!column.exists) return;
  const Spread<T, kMax> spread(column.plane, p.plane, dy, index);
  for (int i = column.first; i < p.plane; i += column.step) {
    dx[column.offset + i * p.channels] = spread.At(i);
  }
}

}  // namespace convcheck::kernels
