// The engines that cuDNN's graph API offers for a convolution, and what they declare.
#pragma once

#include <bitset>
#include <exception>
#include <optional>
#include <vector>

#include "core/numerics.h"
#include "core/tensor.h"
#include "device/cudnn/graph_descriptor.h"

namespace convcheck::cudnn {

// What plans are made for: the context's device, or with no handle a described one, which lets a
// machine without a GPU plan but not run.
struct Target {
  Context context;
  std::optional<GraphDescriptor> device_properties;
};

// Indexed by cudnnBackendNumericalNote_t.
using Notes = std::bitset<CUDNN_NUMERICAL_NOTE_TYPE_COUNT>;

struct Engine {
  int64_t index = 0;  // the same engine has the same index for every case in a direction
  Notes notes;
  bool compiles_at_run_time = false;
  // Sets of tuning knobs, best first.
  std::vector<GraphDescriptor> configurations;
  // Set if the engine neither accepted the graph nor declined it.
  std::exception_ptr failure;
};

// Tensors have their Role as unique id.
int64_t UniqueId(Role role);

// Every engine that accepts the case, in the order of cuDNN's heuristics and then by index. Those
// that would round f32 operands are left out unless the case permits TF32.
std::vector<Engine> EnginesFor(const Target& target, const Case& problem);

// The plan of the first configuration that has one. This is where run-time compilation happens.
GraphDescriptor PlanFor(const Target& target, const Engine& engine);

Numerics NumericsOf(const Case& problem, const Notes& notes);

}  // namespace convcheck::cudnn
