#include "device/plugin/plugin_backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/case_text.h"
#include "core/error.h"

namespace convcheck {
namespace plugin {
namespace {

constexpr int64_t kMostThreads = 1024;

// The header's numbers are released, and the project's enums are passed as they are.
template <typename Enum>
constexpr bool Numbers(Enum value, int number) {
  return static_cast<int>(value) == number;
}
static_assert(Numbers(Op::kPool, CONVCHECK_POOL) && Numbers(Op::kDropout, CONVCHECK_DROPOUT));
static_assert(Numbers(Direction::kBackwardWeights, CONVCHECK_BWD_WEIGHTS));
static_assert(Numbers(DType::kBF16, CONVCHECK_BF16) && Numbers(DType::kS64, CONVCHECK_S64));
static_assert(Numbers(MathMode::kHf32, CONVCHECK_HF32));
static_assert(Numbers(PoolMode::kAverageNoPad, CONVCHECK_AVG_NOPAD));

convcheck_tensor& TensorOf(convcheck_case& problem, Role role) {
  using C = convcheck_case;
  static constexpr std::array kFields = {&C::x,  &C::w,  &C::b,  &C::y,     &C::dy,
                                         &C::dx, &C::dw, &C::db, &C::index, &C::mask};
  return problem.*kFields.at(static_cast<size_t>(role));
}

convcheck_tensor Described(const TensorSpec& spec) {
  convcheck_tensor tensor{.rank = static_cast<int32_t>(spec.shape.size()),
                          .dtype = static_cast<int32_t>(spec.dtype),
                          .shape = {1, 1, 1, 1, 1}};
  if (IsDense(spec.shape, spec.strides, Layout::kChannelsFirst)) tensor.dense |= CONVCHECK_NCHW;
  if (IsDense(spec.shape, spec.strides, Layout::kChannelsLast)) tensor.dense |= CONVCHECK_NHWC;
  std::ranges::copy(spec.shape, tensor.shape);
  std::ranges::copy(spec.strides, tensor.strides);
  return tensor;
}

int32_t ModeOf(const Case& problem) {
  if (problem.op == Op::kPool) return static_cast<int32_t>(problem.pool_mode);
  if (problem.op != Op::kLrn) return -1;
  return problem.lrn.mode == LrnMode::kAcross ? CONVCHECK_ACROSS : CONVCHECK_WITHIN;
}

// All but the text, the threads and the addresses.
convcheck_case Described(const Case& problem) {
  convcheck_case described{
      .op = static_cast<int32_t>(problem.op),
      .dir = static_cast<int32_t>(problem.dir),
      .dtype = static_cast<int32_t>(problem.dtype),
      .out_dtype = static_cast<int32_t>(DTypeOf(problem, OutputRoles(problem).front())),
      .math = static_cast<int32_t>(problem.math),
      .mode = ModeOf(problem),
      .bias = problem.bias ? 1 : 0,
      .ceil = problem.ceil ? 1 : 0,
      .dense = CONVCHECK_NCHW | CONVCHECK_NHWC,
      .n = problem.n,
      .c = problem.c,
      .k = OutputChannels(problem),
      .groups = problem.groups,
      .rank = static_cast<int32_t>(problem.axes.size()),
      .size = problem.lrn.size,
      .alpha = problem.lrn.alpha,
      .beta = problem.lrn.beta,
      .shift = problem.lrn.shift,
      .p = problem.p,
      .seed = problem.seed};
  for (size_t i = 0; i < kMaxRank; ++i) {
    const Axis axis = i < problem.axes.size() ? problem.axes[i] : Axis{};
    described.in[i] = axis.in;
    described.out[i] = OutputSize(problem, axis);
    described.kernel[i] = axis.kernel;
    described.stride[i] = axis.stride;
    described.pad[i] = axis.pad;
    described.pad_end[i] = axis.pad_end;
    described.dilation[i] = axis.dilation;
    described.output_pad[i] = axis.output_pad;
  }
  for (const Role role : RolesOf(problem)) {
    TensorOf(described, role) = Described(SpecOf(problem, role));
    described.dense &= TensorOf(described, role).dense;
  }
  return described;
}

[[noreturn]] void Refuse(const BackendSpec& spec, const std::string& key, std::string_view why) {
  throw InputError(fmt::format("{}={}: {}", key, spec.options.at(key), why));
}

DynamicLibrary Open(const BackendSpec& spec, const std::string& key, const std::string& path) {
  try {
    return DynamicLibrary(path);
  } catch (const Unavailable& error) {
    Refuse(spec, key, error.what());
  }
}

}  // namespace

std::string FileOption(const BackendSpec& spec, const std::string& key) {
  const std::optional<std::string> path = TextOption(spec, key);
  if (!path) {
    throw InputError(
        fmt::format("backend {0} needs your kernel, as --backend {0}:{1}=PATH; see "
                    "docs/own-kernel.md",
                    spec.name, key));
  }
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(*path, unreadable)) Refuse(spec, key, "no such file");
  return std::filesystem::absolute(*path);
}

PluginBackend::PluginBackend(BackendSpec spec, const std::string& key, const std::string& path)
    : library_(Open(spec, key, path)) {
  const auto bind = [&]<typename Function>(const char* symbol, Function*& function) {
    function = reinterpret_cast<Function*>(library_.Find(symbol));
    if (function != nullptr) return;
    Refuse(spec, key,
           fmt::format("it does not export {}; include convcheck/plugin.h where that is defined",
                       symbol));
  };
  decltype(&convcheck_describe) describe = nullptr;
  bind("convcheck_describe", describe);
  const convcheck_info* info = describe();
  if (info == nullptr) Refuse(spec, key, "convcheck_describe returned NULL");
  if (info->abi_version != CONVCHECK_ABI_VERSION) {
    Refuse(spec, key,
           fmt::format("it was built for version {} of the plugin interface, and this convcheck "
                       "has version {}; build it with this convcheck's plugin.h",
                       info->abi_version, CONVCHECK_ABI_VERSION));
  }
  bind("convcheck_supports", supports_);
  bind("convcheck_run", run_);
  if (info->name == nullptr || info->version == nullptr) {
    Refuse(spec, key, "convcheck_describe gives no name or no version");
  }
  for (const char* const* name = info->implementations; name != nullptr && *name != nullptr;) {
    names_.emplace_back(*name++);
  }
  if (names_.empty()) names_ = {"kernel"};
  if (info->threaded != 0) {
    threads_ = static_cast<int32_t>(IntegerOption(spec, "threads", 1, kMostThreads).value_or(1));
    spec.options["threads"] = std::to_string(threads_);
  } else if (spec.options.contains("threads")) {
    Refuse(spec, "threads", "the plugin does not describe itself as threaded");
  }
  info_ = {
      .spec = std::move(spec), .library = info->name, .version = info->version, .device = "host"};
}

std::vector<Implementation> PluginBackend::Implementations(const Case& problem) {
  const auto text = std::make_shared<std::string>(ToString(problem));
  convcheck_case described = Described(problem);
  described.text = text->c_str();
  described.threads = threads_;
  std::vector<Implementation> implementations;
  std::vector<std::string> refusals;
  for (int32_t i = 0; i < std::ssize(names_); ++i) {
    const auto kernel = [this, i, described, text](const Operands& operands) {
      convcheck_case placed = described;
      for (const Operand& each : operands.tensors) {
        TensorOf(placed, each.role).data = each.memory.data();
      }
      placed.workspace = operands.workspace.data();
      if (const char* error = run_(&placed, i)) throw std::runtime_error(error);
    };
    convcheck_contract contract = PlainContract(problem);
    if (const char* refusal = supports_(&described, i, &contract)) {
      refusals.emplace_back(refusal);
      continue;
    }
    try {
      implementations.push_back(Implement(names_[i], contract, problem, kernel));
    } catch (const Unsupported& refusal) {
      refusals.emplace_back(refusal.what());
    }
  }
  if (implementations.empty()) throw Unsupported(refusals.back());
  return implementations;
}

Implementation PluginBackend::Implement(std::string name, const convcheck_contract& contract,
                                        const Case& problem, Kernel kernel) {
  return UnderContract(std::move(name), contract, problem, std::move(kernel));
}

}  // namespace plugin

std::unique_ptr<Backend> MakePluginBackend(const BackendSpec& spec) {
  RequireKnownOptions(spec, {"lib", "threads"});
  return std::make_unique<plugin::PluginBackend>(spec, "lib", plugin::FileOption(spec, "lib"));
}

}  // namespace convcheck
