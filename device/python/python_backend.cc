#include "device/python/python_backend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/case_text.h"
#include "core/error.h"
#include "device/plugin/plugin_backend.h"
#include "device/python/interpreter.h"

namespace convcheck {

std::span<const EmbeddedFile> PythonModules();

namespace python {
namespace {

constexpr const char* kPytorchModule = "convcheck_pytorch";

std::string TensorsAsJson(const Case& problem) {
  std::vector<std::string> tensors;
  for (const Role role : plugin::RolesOf(problem)) {
    const TensorSpec spec = SpecOf(problem, role);
    tensors.push_back(fmt::format(R"("{}":["{}",{},{}])", Name(role), Name(spec.dtype), spec.shape,
                                  spec.strides));
  }
  return fmt::format("{{{}}}", fmt::join(tensors, ","));
}

// The fields of Case in convcheck.py.
std::string AsJson(const Case& problem) {
  const Lrn& lrn = problem.lrn;
  const std::string_view mode = problem.op == Op::kPool  ? Name(problem.pool_mode)
                                : problem.op == Op::kLrn ? Name(lrn.mode)
                                                         : "";
  std::string text = fmt::format(
      R"({{"text":"{}","op":"{}","dir":"{}","dtype":"{}","out_dtype":"{}","math":"{}",)"
      R"("layout":"{}","mode":"{}","n":{},"c":{},"k":{},"groups":{},"bias":{},"ceil":{},)"
      R"("size":{},"alpha":{:.17e},"beta":{:.17e},"shift":{:.17e},"p":{:.17e},"seed":{},)"
      R"("out_size":{})",
      ToString(problem), Name(problem.op), Name(problem.dir), Name(problem.dtype),
      Name(DTypeOf(problem, OutputRoles(problem).front())), Name(problem.math),
      Name(problem.layout), mode, problem.n, problem.c, OutputChannels(problem), problem.groups,
      problem.bias, problem.ceil, lrn.size, lrn.alpha, lrn.beta, lrn.shift, problem.p, problem.seed,
      OutputSizes(problem));
  for (const auto& [name, field] : {std::pair{"in_size", &Axis::in},
                                    {"kernel", &Axis::kernel},
                                    {"stride", &Axis::stride},
                                    {"pad", &Axis::pad},
                                    {"pad_end", &Axis::pad_end},
                                    {"dilation", &Axis::dilation},
                                    {"output_pad", &Axis::output_pad}}) {
    text += fmt::format(R"(,"{}":{})", name, PerAxis(problem, field));
  }
  return fmt::format(R"({},"tensors":{}}})", text, TensorsAsJson(problem));
}

// A forked worker finds the interpreter of its ancestor running.
const Interpreter& StartOnce(const BackendSpec& spec) {
  const bool for_pytorch = spec.name == "pytorch";
  if (for_pytorch) {
    // Idle threads that spin would starve the other workers.
    setenv("OMP_WAIT_POLICY", "passive", 0);
    // A pool of compiling processes would outlive a worker that crashes.
    setenv("TORCHINDUCTOR_COMPILE_THREADS", "1", 0);
  }
  static const Interpreter kInterpreter(
      FindPython(
          for_pytorch ? Requirement{"torch", "pytorch"} : Requirement{"numpy", "environment"},
          TextOption(spec, "python")),
      PythonModules());
  return kInterpreter;
}

// convcheck_adapter.py, with the modules imported that an ancestor may hold.
class Adapter {
 public:
  explicit Adapter(const BackendSpec& spec)
      : python_(StartOnce(spec)), module_(python_.Import("convcheck_adapter")) {
    const std::string preloaded =
        spec.name == "pytorch" ? kPytorchModule : TextOption(spec, "preload").value_or("numpy");
    Ask("preload", "(y)", preloaded.c_str());
  }

  const Interpreter& Python() const { return python_; }

  // Calls a function of the adapter, and throws what it reports.
  template <typename... Arguments>
  Object Ask(const char* function, const char* format, Arguments... arguments) const {
    Object reply = python_.Call(module_, function, format, arguments...);
    const char* status = nullptr;
    const char* message = nullptr;
    void* value = nullptr;
    python_.Unpack(reply, "syO", &status, &message, &value);
    const std::string_view kind = status;
    if (kind == "pass") return {reply, value};
    if (kind == "bad_input") throw InputError(message);
    if (kind == "unavailable") throw Unavailable(message);
    if (kind == "unsupported") throw Unsupported(message);
    throw Fault(FromName<Verdict>(kind).value_or(Verdict::kError), message);
  }

 private:
  const Interpreter& python_;
  Object module_;
};

class PythonBackend final : public Backend {
 public:
  // `source` is a file's path, or the name of an embedded module.
  PythonBackend(const BackendSpec& spec, const std::string& source) : adapter_(spec) {
    BackendSpec own = spec;
    for (const char* key : {"file", "python", "preload", "impl"}) own.options.erase(key);
    const Object loaded = adapter_.Ask("load", "yy", source.c_str(), ToString(own).c_str());
    const char* library = nullptr;
    const char* version = nullptr;
    const char* device = nullptr;
    const char* options = nullptr;
    adapter_.Python().Unpack(loaded, "yyyyd", &library, &version, &device, &options,
                             &info_.compile_seconds);
    info_.library = library;
    info_.version = version;
    info_.device = device;
    info_.spec = ParseBackendSpec(fmt::format("{}:{}", spec.name, options));
    info_.spec.options.insert(spec.options.begin(), spec.options.end());
  }

  BackendInfo Describe() override { return info_; }

  std::vector<Implementation> Implementations(const Case& problem) override {
    const Object reply = adapter_.Ask("offer", "(s)", AsJson(problem).c_str());
    int count = 0;
    void* list = nullptr;
    adapter_.Python().Unpack(reply, "iO", &count, &list);
    const Object offers(reply, list);
    std::vector<Implementation> implementations;
    for (int i = 0; i < count; ++i) {
      try {
        implementations.push_back(
            Read(problem, adapter_.Python().Call(offers, "__getitem__", "(i)", i)));
      } catch (const Unsupported&) {
        if (implementations.empty() && i + 1 == count) throw;
      }
    }
    return implementations;
  }

 private:
  Implementation Read(const Case& problem, const Object& offer) const {
    const char* name = nullptr;
    void* runner = nullptr;
    convcheck_contract c{};
    adapter_.Python().Unpack(offer, "yOllliiidldiiiiiiiiii", &name, &runner, &c.alignment,
                             &c.over_read, &c.workspace_bytes, &c.writes_index, &c.accumulator,
                             &c.truncates_sums, &c.operand_roundoff, &c.stored_partial_sums,
                             &c.transform_factor, &c.flushes_subnormals, &c.handles_non_finite,
                             &c.deterministic, &c.weight_magnitude, &c.even_weights, &c.nan_in_max,
                             &c.empty_max, &c.ties, &c.average_divisor, &c.even_lrn_window);
    const auto kernel = [this, kept = Object(offer, runner)](const plugin::Operands& operands) {
      std::string addresses = fmt::format("{}", fmt::ptr(operands.workspace.data()));
      for (const plugin::Operand& each : operands.tensors) {
        addresses += fmt::format(" {}", fmt::ptr(each.memory.data()));
      }
      adapter_.Ask("run", "Os", kept.get(), addresses.c_str());
    };
    return plugin::UnderContract(name, c, problem, kernel);
  }

  Adapter adapter_;
  BackendInfo info_;
};

}  // namespace
}  // namespace python

std::unique_ptr<Backend> MakePythonBackend(const BackendSpec& spec) {
  return std::make_unique<python::PythonBackend>(spec, plugin::FileOption(spec, "file"));
}

std::unique_ptr<Backend> MakePytorchBackend(const BackendSpec& spec) {
  RequireKnownOptions(spec, {"python", "threads", "isa", "device", "compile"});
  return std::make_unique<python::PythonBackend>(spec, python::kPytorchModule);
}

std::optional<BackendSpec> PythonAncestor(const BackendSpec& spec) {
  if (spec.name != "pytorch" && spec.name != "python") return std::nullopt;
  BackendSpec ancestor = spec;
  std::erase_if(ancestor.options, [](const auto& option) {
    return option.first != "python" && option.first != "preload";
  });
  return ancestor;
}

void PreparePython(const BackendSpec& ancestor) { const python::Adapter adapter(ancestor); }

}  // namespace convcheck
