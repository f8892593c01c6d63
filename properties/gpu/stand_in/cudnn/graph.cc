// The stand-in for cuDNN: the graph API, for graphs of one convolution.

#include <algorithm>

#include "core/checked.h"
#include "properties/gpu/stand_in/cudnn/graph_descriptor.h"

using namespace convcheck;
using namespace convcheck::stand_in;
using namespace convcheck::stand_in::cudnn;

namespace {

struct GraphTensor {
  TensorSpec spec;
  int64_t id = 0;
  int64_t alignment = 0;
};

GraphTensor TensorOf(const Descriptor& tensor) {
  GraphTensor result{.spec = {ToDType(tensor.One<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE,
                                                                  CUDNN_TYPE_DATA_TYPE)),
                              tensor.Integers(CUDNN_ATTR_TENSOR_DIMENSIONS),
                              tensor.Integers(CUDNN_ATTR_TENSOR_STRIDES)},
                     .id = tensor.Integer(CUDNN_ATTR_TENSOR_UNIQUE_ID),
                     .alignment = tensor.Integer(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)};
  Require(result.spec.shape.size() == result.spec.strides.size() &&
          result.alignment % SizeOf(result.spec.dtype) == 0);
  return result;
}

struct Operation {
  Case problem;
  GraphTensor image, filter, features;
  Blend blend;
};

Window WindowOf(const Descriptor& convolution) {
  RequireSupport(convolution.One<cudnnConvolutionMode_t>(CUDNN_ATTR_CONVOLUTION_CONV_MODE,
                                                         CUDNN_TYPE_CONVOLUTION_MODE) ==
                 CUDNN_CROSS_CORRELATION);
  Window window{.stride = convolution.Integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
                .dilation = convolution.Integers(CUDNN_ATTR_CONVOLUTION_DILATIONS),
                .pad = convolution.Integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
                .pad_end = convolution.Integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS)};
  Require(convolution.Integer(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS) == std::ssize(window.stride));
  return window;
}

Operation OperationOf(const Descriptor& graph) {
  Require(graph.parts.contains(CUDNN_ATTR_OPERATIONGRAPH_OPS));
  const Descriptor& operation = graph.parts.at(CUDNN_ATTR_OPERATIONGRAPH_OPS).at(0);
  Direction dir = Direction::kForward;
  if (operation.kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR)
    dir = Direction::kBackwardData;
  if (operation.kind == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR)
    dir = Direction::kBackwardWeights;
  // Each direction has six attributes in a row: alpha, beta, convolution, filter, image, features.
  const auto name = [&](int position) {
    return static_cast<Attribute>(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA +
                                  6 * static_cast<int>(dir) + position);
  };
  const auto tensor = [&](int position) {
    return TensorOf(operation.Part(name(position), CUDNN_BACKEND_TENSOR_DESCRIPTOR));
  };
  Operation result{.image = tensor(4), .filter = tensor(3), .features = tensor(5)};
  const TensorSpec& filter = result.filter.spec;
  Require(SpanInElements(filter.shape, filter.strides) == CheckedProduct(filter.shape));
  const DType dtype = result.image.spec.dtype;
  const auto factor = [&](int position) {
    return dtype == DType::kF64 ? operation.One<double>(name(position), CUDNN_TYPE_DOUBLE)
                                : operation.One<float>(name(position), CUDNN_TYPE_FLOAT);
  };
  result.blend = {factor(0), factor(1)};

  const Descriptor& convolution = operation.Part(name(2), CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  RequireComputeType(dtype, convolution.One<cudnnDataType_t>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE,
                                                             CUDNN_TYPE_DATA_TYPE));
  Window window = WindowOf(convolution);
  window.groups = result.image.spec.shape.at(1) / result.filter.spec.shape.at(1);
  result.problem =
      ConvolutionCase(dir, window, result.image.spec, result.filter.spec, result.features.spec);
  return result;
}

// By global index.
enum class Engine : uint8_t {
  kStrict,
  kTensorCore,
  kDownConvert,
  kAtomics,
  kWinograd,
  kCompiled,
  kOtherChip
};
constexpr int64_t kEngineCount = 7;

bool Accepts(Engine engine, const Operation& operation) {
  const Case& problem = operation.problem;
  switch (engine) {
    case Engine::kTensorCore:
      return problem.dtype != DType::kF64 && operation.image.alignment >= 16;
    case Engine::kDownConvert:
      return problem.dtype == DType::kF32;
    case Engine::kAtomics:
      return problem.dir != Direction::kForward;
    case Engine::kWinograd:
      return IsThreeByThree(problem);
    default:
      return engine != Engine::kOtherChip;
  }
}

std::vector<int> NotesOf(Engine engine) {
  const std::vector<std::vector<int>> notes = {
      {CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP},
      {CUDNN_NUMERICAL_NOTE_TENSOR_CORE},
      {CUDNN_NUMERICAL_NOTE_TENSOR_CORE, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS},
      {CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC},
      {CUDNN_NUMERICAL_NOTE_WINOGRAD, CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4},
      {},
      {}};
  return notes.at(static_cast<size_t>(engine));
}

Engine IndexOf(const Descriptor& engine) {
  const int64_t index = engine.Integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX);
  Require(index >= 0 && index < kEngineCount);
  return static_cast<Engine>(index);
}

const Descriptor& GraphOf(const Descriptor& engine) {
  return engine.Part(CUDNN_ATTR_ENGINE_OPERATION_GRAPH, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
}

const Descriptor& ConfigurationOf(const Descriptor& plan) {
  return plan.Part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
}

const Descriptor& EngineOf(const Descriptor& configuration) {
  return configuration.Part(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
}

void FinalizeEngine(Descriptor& engine) {
  RequireSupport(Accepts(IndexOf(engine), OperationOf(GraphOf(engine))));
  const std::vector<int> notes = NotesOf(IndexOf(engine));
  engine.Set(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, std::ssize(notes),
             notes.data());
  const int compiles = CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
  engine.Set(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
             IndexOf(engine) == Engine::kCompiled ? 1 : 0, &compiles);
  engine.finalized = true;
}

// As with the real ones, some engines are never suggested, and some suggestions have no plan.
void FinalizeHeuristics(Descriptor& heuristics) {
  const Descriptor graph = heuristics.Part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH,
                                           CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  const auto mode =
      heuristics.One<cudnnBackendHeurMode_t>(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE);
  const Engine choice = mode == CUDNN_HEUR_MODE_FALLBACK ? Engine::kStrict : Engine::kTensorCore;
  const auto index = static_cast<int64_t>(choice);
  Descriptor engine{.kind = CUDNN_BACKEND_ENGINE_DESCRIPTOR,
                    .parts = {{CUDNN_ATTR_ENGINE_OPERATION_GRAPH, {graph}}}};
  engine.Set(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &index);
  FinalizeEngine(engine);
  for (const bool bad_knobs : {true, false}) {
    heuristics.parts[CUDNN_ATTR_ENGINEHEUR_RESULTS].push_back(
        {.kind = CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
         .finalized = true,
         .parts = {{CUDNN_ATTR_ENGINECFG_ENGINE, {engine}}},
         .bad_knobs = bad_knobs});
  }
}

void Finalize(Descriptor& descriptor) {
  Require(!descriptor.finalized);
  if (descriptor.kind == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) {
    Require(descriptor.One<void*>(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE) != nullptr);
    OperationOf(descriptor);
    descriptor.Set(CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, CUDNN_TYPE_INT64, 1,
                   &kEngineCount);
  } else if (descriptor.kind == CUDNN_BACKEND_ENGINE_DESCRIPTOR) {
    FinalizeEngine(descriptor);
  } else if (descriptor.kind == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR) {
    FinalizeHeuristics(descriptor);
  } else if (descriptor.kind == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
    Require(descriptor.One<void*>(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE) != nullptr);
    RequireSupport(!ConfigurationOf(descriptor).bad_knobs);
    const int64_t bytes =
        100 * static_cast<int64_t>(IndexOf(EngineOf(ConfigurationOf(descriptor))));
    descriptor.Set(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &bytes);
  }
  descriptor.finalized = true;
}

void Execute(const Descriptor& plan, const Descriptor& pack) {
  Require(plan.finalized && pack.finalized && pack.kind == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  const Descriptor& engine = EngineOf(ConfigurationOf(plan));
  const Operation operation = OperationOf(GraphOf(engine));
  const Dims ids = pack.Integers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const auto addresses =
      pack.List<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR);
  const auto bind = [&](const GraphTensor& tensor) {
    Require(ids.size() == addresses.size() && std::ranges::count(ids, tensor.id) == 1);
    void* address = addresses[std::ranges::find(ids, tensor.id) - ids.begin()];
    Require(reinterpret_cast<uintptr_t>(address) % tensor.alignment == 0);
    return Operand{tensor.spec, address};
  };
  const auto bytes = static_cast<size_t>(plan.Integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE));
  UseWorkspace(pack.One<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR), bytes,
               bytes);
  const Engine index = IndexOf(engine);
  Convolve(operation.problem,
           {.tf32 = index == Engine::kTensorCore,
            .f16 = index == Engine::kDownConvert,
            .atomics = index == Engine::kAtomics,
            .transform = index == Engine::kWinograd},
           bind(operation.image), bind(operation.filter), bind(operation.features),
           operation.blend);
}

Descriptor& At(cudnnBackendDescriptor_t handle) {
  Require(handle != nullptr);
  return *static_cast<Descriptor*>(handle);
}

// Fills in up to `most` of the caller's descriptors, and returns how many there are.
int64_t GetParts(const std::vector<Descriptor>& parts, int64_t most, void* values) {
  for (int64_t i = 0; i < std::min(most, std::ssize(parts)); ++i) {
    Descriptor& target = At(static_cast<cudnnBackendDescriptor_t*>(values)[i]);
    Require(target.kind == parts[i].kind);
    target = parts[i];
  }
  return std::ssize(parts);
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                           cudnnBackendDescriptor_t* descriptor) {
  return Call([&] { *descriptor = new Descriptor{.kind = kind}; });
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  delete static_cast<Descriptor*>(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, Attribute name,
                                       Type type, int64_t count, const void* values) {
  return Call([&] {
    Require(!At(descriptor).finalized && count > 0);
    if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) return At(descriptor).Set(name, type, count, values);
    const Descriptor& part = At(*static_cast<const cudnnBackendDescriptor_t*>(values));
    Require(count == 1 && part.finalized);
    At(descriptor).parts[name] = {part};
  });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor, Attribute name,
                                       Type type, int64_t most, int64_t* count, void* values) {
  return Call([&] {
    const Descriptor& source = At(descriptor);
    Require(source.finalized);
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      Require(source.parts.contains(name));
      *count = GetParts(source.parts.at(name), most, values);
      return;
    }
    const auto bytes = source.List<std::byte>(name, type);
    const int64_t size = type == CUDNN_TYPE_INT64 ? 8 : 4;
    *count = std::ssize(bytes) / size;
    std::copy_n(bytes.begin(), std::min(most, *count) * size, static_cast<std::byte*>(values));
  });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  return Call([&] { Finalize(At(descriptor)); });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t pack) {
  return Call(handle, [&] { Execute(At(plan), At(pack)); });
}

}  // extern "C"
