#include "device/kernels/plan.h"

#include <map>

namespace convcheck::kernels {
namespace {

constexpr int64_t kScratchAlignment = 16;

using ScratchMemory = std::map<std::string, std::span<std::byte>>;

BoundBuffer Resolve(const Pointer& pointer, Buffers& buffers, ScratchMemory& allocated) {
  if (const Role* role = std::get_if<Role>(&pointer.location)) {
    const TensorView& tensor = buffers.Tensor(*role);
    const auto bytes = static_cast<size_t>(SpanInBytes(tensor.spec));
    return {std::string(Name(*role)), {tensor.data, bytes}, tensor.spec.dtype, pointer.written};
  }
  const Scratch* scratch = std::get_if<Scratch>(&pointer.location);
  if (scratch == nullptr) return {};
  std::span<std::byte>& memory = allocated[scratch->name];
  if (memory.empty()) {
    const int64_t bytes = scratch->count * SizeOf(scratch->dtype);
    memory = buffers.Allocate(scratch->name, bytes, kScratchAlignment);
  }
  return {scratch->name, memory, scratch->dtype, pointer.written};
}

}  // namespace

std::vector<BoundArguments> Bind(const Plan& plan, Buffers& buffers) {
  ScratchMemory allocated;
  std::vector<BoundArguments> all;
  for (const Launch& launch : plan.launches) {
    BoundArguments& bound = all.emplace_back();
    for (const Argument& argument : launch.arguments) {
      if (const Bytes* value = std::get_if<Bytes>(&argument)) {
        bound.values.push_back(*value);
        continue;
      }
      BoundBuffer buffer = Resolve(std::get<Pointer>(argument), buffers, allocated);
      bound.values.push_back(ByValue(buffer.memory.data()));
      if (!buffer.memory.empty()) bound.buffers.push_back(std::move(buffer));
    }
  }
  return all;
}

}  // namespace convcheck::kernels
