// A plan: the launches that compute a case, as data that `simt`, `cuda` and `hip` all carry out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/backend.h"

namespace convcheck::kernels {

struct Scratch {
  std::string name;
  DType dtype = DType::kF32;
  int64_t count = 0;
};

// A tensor, a scratch buffer (by name, the same in all launches of a plan), or a null pointer.
using Location = std::variant<std::nullptr_t, Role, Scratch>;

struct Pointer {
  Location location;
  bool written = false;
};

using Bytes = std::vector<std::byte>;
using Argument = std::variant<Pointer, Bytes>;

inline Argument In(Location location) { return Pointer{std::move(location), false}; }
inline Argument Out(Location location) { return Pointer{std::move(location), true}; }

template <typename T>
Bytes ByValue(const T& value) {
  const auto* first = reinterpret_cast<const std::byte*>(&value);
  return {first, first + sizeof value};
}

struct Launch {
  std::string kernel;  // as source text: "PoolForward<float, true>"
  std::array<unsigned, 3> grid = {1, 1, 1};
  std::array<unsigned, 3> block = {1, 1, 1};
  int64_t shared_bytes = 0;
  std::vector<Argument> arguments;
  // It repeats a forward pass for a gradient's sake, so a benchmark leaves it out.
  bool is_preparation = false;
};

struct Plan {
  std::string name;  // of the implementation
  Numerics numerics;
  std::vector<Launch> launches;
};

struct BoundBuffer {
  std::string name;
  std::span<std::byte> memory;
  DType dtype = DType::kF32;
  bool written = false;
};

// A launch's arguments, with pointers turned into addresses.
struct BoundArguments {
  std::vector<Bytes> values;
  std::vector<BoundBuffer> buffers;
};

// One for each launch. It allocates the scratch buffers.
std::vector<BoundArguments> Bind(const Plan& plan, Buffers& buffers);

}  // namespace convcheck::kernels
