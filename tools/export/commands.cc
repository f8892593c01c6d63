// Writes command lines for the vendors' own drivers: benchdnn and MIOpenDriver.
#include <fmt/format.h>

#include <algorithm>

#include "core/case_text.h"
#include "device/onednn/library_order.h"
#include "tools/export/template.h"
#include "tools/export/writers.h"

namespace convcheck::exporting {
namespace {

void NoteOwnData(const Case& problem, Exported& exported) {
  if (problem.fill == Fill::kAll && problem.seed == 0) return;
  exported.notes.emplace_back("the driver makes its own data: fill and seed are left out");
}

std::string AxisDescriptor(const Case& problem, const Axis& axis, char letter) {
  if (problem.op == Op::kLrn) return fmt::format("i{}{}", letter, axis.in);
  const int64_t tight = TightPadEnd(problem, axis);
  Require(
      problem.op != Op::kPool || problem.pool_mode != PoolMode::kAverage || axis.pad_end >= tight,
      "oneDNN divides a window that overhangs the padding by the whole kernel; say so with "
      "pad_end in place of ceil=1");
  // Negative padding cannot be written, but benchdnn deduces it where the two ends are about equal.
  Require(axis.pad >= 0 || (axis.pad + tight) / 2 == axis.pad,
          "it has negative padding only where both ends share it evenly");
  return fmt::format("i{0}{1}o{0}{2}k{0}{3}s{0}{4}d{0}{5}{6}", letter, axis.in,
                     OutputSize(problem, axis), axis.kernel, axis.stride, axis.dilation - 1,
                     axis.pad >= 0 ? fmt::format("p{}{}", letter, axis.pad) : "");
}

std::string Descriptor(const Case& problem) {
  std::string text = problem.groups > 1 ? fmt::format("g{}", problem.groups) : "";
  text += fmt::format("mb{}ic{}", problem.n, problem.c);
  if (HasWeights(problem)) text += fmt::format("oc{}", problem.k);
  size_t letter = kMaxRank - problem.axes.size();
  for (const Axis& axis : problem.axes)
    text += "_" + AxisDescriptor(problem, axis, "dhw"[letter++]);
  if (problem.op != Op::kLrn) return text;
  const Lrn& lrn = problem.lrn;
  return text + fmt::format("_ls{}alpha{}beta{}k{}", lrn.size, lrn.alpha, lrn.beta, lrn.shift);
}

std::string ActivationTag(const Case& problem, Role role) {
  const Layout layout = LayoutOf(problem, role);
  if (layout == Layout::kAny || !PlacementOf(problem, role).strides.empty()) return "any";
  return layout == Layout::kChannelsFirst ? "abx" : "axb";
}

std::string WeightsTag(const Case& problem) {
  if (!problem.w.layout) return "any";
  const std::string letters =
      std::string("abcdef").substr(0, onednn::InLibraryOrder(problem, Role::kW).shape.size());
  const size_t first = problem.groups > 1 ? 1 : 0;
  std::string tag = letters;
  if (problem.op == Op::kDeconv) std::swap(tag[first], tag[first + 1]);
  if (problem.w.layout == Layout::kChannelsLast) {
    const auto inner = tag.begin() + static_cast<int>(first) + 1;
    std::rotate(inner, inner + 1, tag.end());
  }
  return tag;
}

std::string ConvolutionFlags(const Case& problem) {
  const bool forward = problem.dir == Direction::kForward;
  const bool data = problem.dir == Direction::kBackwardData;
  const bool weights = !forward && !data;
  const DType bias = DTypeOf(problem, forward ? Role::kB : Role::kDb);
  // FWD_B and BWD_WB, which old versions need, imply the type of the bias.
  const bool implied =
      problem.bias && bias == (problem.dtype == DType::kF64 ? DType::kF64 : DType::kF32);
  std::string text = fmt::format(" --dir={} --dt={}:{}:{}",
                                 data      ? "BWD_D"
                                 : forward ? (implied ? "FWD_B" : "FWD_D")
                                           : (implied ? "BWD_WB" : "BWD_W"),
                                 Name(DTypeOf(problem, data ? Role::kDx : Role::kX)),
                                 Name(DTypeOf(problem, weights ? Role::kDw : Role::kW)),
                                 Name(DTypeOf(problem, forward ? Role::kY : Role::kDy)));
  if (problem.bias && !implied) text += fmt::format(" --bia-dt={}", Name(bias));
  text += fmt::format(" --stag={} --wtag={} --dtag={}", ActivationTag(problem, Role::kX),
                      WeightsTag(problem), ActivationTag(problem, Role::kY));
  const std::string strides = fmt::format(
      "{}:{}:{}", ToString(problem.x.strides),
      problem.w.strides.empty() ? "" : ToString(onednn::InLibraryOrder(problem, Role::kW).strides),
      ToString(problem.y.strides));
  if (strides != "::") text += " --strides=" + strides;
  Require(strides == "::" || problem.op == Op::kConv, "only its conv driver takes strides");
  return text + (problem.math == MathMode::kTf32 ? " --attr-fpmath=tf32" : "");
}

// Pooling and LRN take no "any": it stands for the blocks that a convolution leaves.
int OnednnChannelBlock(const BackendSpec& pins) {
  const std::string isa = PinnedIsa(pins).value_or("AVX512");
  return isa.starts_with("AVX512") || isa.starts_with("AVX10") ? 16 : 8;
}

std::string PoolingOrLrnFlags(const Case& problem, const BackendSpec& pins) {
  Require(problem.x == Placement{} && problem.y == Placement{},
          "pooling and LRN take one dense layout for all tensors");
  const std::string_view algorithm =
      problem.op == Op::kLrn
          ? (problem.lrn.mode == LrnMode::kAcross ? "ACROSS" : "WITHIN")
          : Spelled("max", "avg_p", "avg_np")[static_cast<size_t>(problem.pool_mode)];
  return fmt::format(" --dir={} --dt={} --alg={} --tag={}",
                     problem.dir != Direction::kForward ? "BWD_D"
                     : IsInteger(problem.dtype)         ? "FWD_I"
                                                        : "FWD_D",
                     Name(problem.dtype), algorithm,
                     problem.layout == Layout::kAny
                         ? fmt::format("aBx{}b", OnednnChannelBlock(pins))
                         : ActivationTag(problem, Role::kX));
}

// Flags for depth, height and width; a 2-D problem uses the last two.
std::string PerAxisFlags(const Case& problem, int64_t Axis::* field,
                         const std::array<std::string_view, kMaxRank>& flags) {
  std::string text;
  size_t flag = kMaxRank - problem.axes.size();
  for (const Axis& axis : problem.axes) text += fmt::format(" {} {}", flags[flag++], axis.*field);
  return text;
}

std::string MiopenConvolution(const Case& problem) {
  Require(!problem.out_dtype && problem.math == MathMode::kStrict,
          "it has no flag for out_dtype or math");
  std::string text = fmt::format(" -n {} -c {} -k {}", problem.n, problem.c, problem.k);
  text += PerAxisFlags(problem, &Axis::in, {"--in_d", "-H", "-W"});
  text += PerAxisFlags(problem, &Axis::kernel, {"--fil_d", "-y", "-x"});
  text += PerAxisFlags(problem, &Axis::pad, {"--pad_d", "-p", "-q"});
  text += PerAxisFlags(problem, &Axis::stride, {"--conv_stride_d", "-u", "-v"});
  text += PerAxisFlags(problem, &Axis::dilation, {"--dilation_d", "-l", "-j"});
  if (problem.op == Op::kDeconv) {
    text += PerAxisFlags(problem, &Axis::output_pad, {"--trans_output_pad_d", "-Y", "-X"});
  }
  const bool volume = problem.axes.size() == 3;
  if (volume) text += " --spatial_dim 3";
  for (const auto& [role, name] :
       {std::pair{Role::kX, "in"}, {Role::kW, "fil"}, {Role::kY, "out"}}) {
    const std::optional<Layout> layout = DenseLayoutOf(problem, role);
    Require(layout.has_value(), "its convolutions take dense tensors only");
    if (layout == Layout::kChannelsLast) {
      text += fmt::format(" --{}_layout {}", name, volume ? "NDHWC" : "NHWC");
    }
  }
  return text + fmt::format(" -m {} -g {}{} -F {}", problem.op == Op::kDeconv ? "trans" : "conv",
                            problem.groups, problem.bias ? " -b 1" : "",
                            1 << static_cast<int>(problem.dir));
}

std::string MiopenPooling(const Case& problem) {
  Require(problem.x == Placement{} && problem.y == Placement{},
          "its pooling takes one dense layout for all tensors");
  for (const Axis& axis : problem.axes) Require(axis.dilation == 1, "its pooling has no dilation");
  const TensorSpec x = SpecOf(problem, Role::kX);
  return fmt::format(" --input {},{}{}{}{} -m {}", ToString(x.shape), ToString(x.strides),
                     PerAxisFlags(problem, &Axis::kernel, {"-Z", "-y", "-x"}),
                     PerAxisFlags(problem, &Axis::pad, {"-o", "-p", "-q"}),
                     PerAxisFlags(problem, &Axis::stride, {"-s", "-v", "-u"}),
                     Spelled("max", "avg_in", "avg")[static_cast<size_t>(problem.pool_mode)]);
}

std::string MiopenLrn(const Case& problem) {
  Require(problem.axes.size() == 2 && DenseLayoutOf(problem, Role::kX) == Layout::kChannelsFirst &&
              DenseLayoutOf(problem, Role::kY) == Layout::kChannelsFirst,
          "its LRN takes dense 2-D NCHW tensors only");
  const Lrn& lrn = problem.lrn;
  return fmt::format(" -n {} -c {}{} -N {} -A {} -B {} -K {} -m {}", problem.n, problem.c,
                     PerAxisFlags(problem, &Axis::in, {"", "-H", "-W"}), lrn.size, lrn.alpha,
                     lrn.beta, lrn.shift, lrn.mode == LrnMode::kAcross ? "cross" : "within");
}

std::string_view MiopenTypeSuffix(const Case& problem) {
  if (problem.dtype == DType::kF32) return "";
  if (problem.dtype == DType::kF16) return "fp16";
  Require(HasWeights(problem), "its pooling and LRN take f32 and f16 only");
  if (problem.dtype == DType::kBF16) return "bfp16";
  Require(problem.dtype == DType::kS8, "it has neither f64 nor u8");
  return "int8";
}

}  // namespace

Exported WriteBenchdnn(const Case& problem, const BackendSpec& backend) {
  Require(problem.op != Op::kDropout, "it has no dropout driver");
  Require(problem.math != MathMode::kHf32, "oneDNN has no hf32");
  Require(!HasOffsets(problem), "it cannot offset a pointer; try onednn-cpp");
  Exported exported;
  const BackendSpec pins = Pins(backend, {"onednn"}, {"isa", "threads", "impl"}, exported);
  std::string& text = exported.text;
  if (const auto isa = PinnedIsa(pins)) text += "ONEDNN_MAX_CPU_ISA=" + *isa + " ";
  if (const auto threads = PinnedThreads(pins))
    text += fmt::format("OMP_NUM_THREADS={} ", *threads);
  text += fmt::format("./benchdnn --{}", Name(problem.op));
  text += HasWeights(problem) ? ConvolutionFlags(problem) : PoolingOrLrnFlags(problem, pins);
  const std::string impl = TextOption(pins, "impl").value_or("first");
  if (impl != "first") text += " " + ShellWord("--impl=" + impl);
  text += " " + Descriptor(problem) + "\n";
  NoteOwnData(problem, exported);
  return exported;
}

Exported WriteMiopen(const Case& problem, const BackendSpec& backend) {
  Require(problem.op != Op::kDropout, "only its conv, pool and lrn commands are written");
  Require(!HasOffsets(problem), "it cannot offset a pointer");
  Require(problem.lrn.mode == LrnMode::kAcross || problem.axes.size() == 2,
          "its LRN within a channel is 2-D");
  const Case shown = AtLeast2d(WithSymmetricPadding(problem, /*allow_ceil=*/false));
  Exported exported;
  const BackendSpec pins = Pins(backend, {"miopen"}, {"impl"}, exported);
  std::string& text = exported.text;
  text = fmt::format("MIOpenDriver {}{}", HasWeights(shown) ? "conv" : Name(shown.op),
                     MiopenTypeSuffix(shown));
  if (HasWeights(shown)) {
    text += MiopenConvolution(shown);
    // The backend calls a solver "ALGORITHM:solutionID".
    const std::string impl = TextOption(pins, "impl").value_or("first");
    if (const size_t mark = impl.rfind("solution"); mark != std::string::npos) {
      text += " -S " + ShellWord(impl.substr(mark + std::string_view("solution").size()));
    } else if (impl != "first") {
      exported.notes.push_back("this format cannot pin impl=" + impl + "; give a whole name");
    }
  } else {
    text += shown.op == Op::kPool ? MiopenPooling(shown) : MiopenLrn(shown);
    text += shown.dir == Direction::kForward ? " -F 1" : " -F 0";
  }
  text += " -V 1\n";
  NoteOwnData(problem, exported);
  return exported;
}

}  // namespace convcheck::exporting
