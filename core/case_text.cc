#include "core/case_text.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <ostream>

#include "core/case_rules.h"
#include "core/error.h"

namespace convcheck {
namespace {

// Keeps a message readable when the text was no case at all.
std::string Abridged(std::string_view text) {
  constexpr size_t kLongest = 80;
  return text.size() <= kLongest ? std::string(text)
                                 : std::string(text.substr(0, kLongest)) + "...";
}

// The key=value words of one line. Each is taken once; what is left over is unknown.
class Fields {
 public:
  Fields(std::string_view op, std::span<const std::string_view> words) : op_(op) {
    for (const std::string_view word : words) {
      const size_t equals = word.find('=');
      if (equals == std::string_view::npos) {
        throw InputError(fmt::format("'{}': expected key=value", Abridged(word)));
      }
      if (!values_.emplace(word.substr(0, equals), word.substr(equals + 1)).second) {
        throw InputError(fmt::format("{}: the key is given twice", Abridged(word)));
      }
    }
  }

  // Leaves `target` alone, and returns false, if the key is absent.
  template <typename T>
  bool Optional(const std::string& key, T& target) {
    accepted_.push_back(key);
    const auto node = values_.extract(key);
    if (node.empty()) return false;
    try {
      Parse(node.mapped(), target);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}={}: {}", key, Abridged(node.mapped()), error.what()));
    }
    return true;
  }

  template <typename T>
  void Required(const std::string& key, T& target) {
    if (!Optional(key, target)) missing_.push_back(key + "=");
  }

  bool Is(std::string_view key, std::string_view value) const {
    const auto found = values_.find(key);
    return found != values_.end() && found->second == value;
  }

  // An unknown key comes first, since it is often the missing one misspelt.
  void RequireComplete() const {
    if (!values_.empty()) {
      const auto& [key, value] = *values_.begin();
      throw InputError(fmt::format("{}={}: unknown key; {} takes {}", Abridged(key),
                                   Abridged(value), op_, fmt::join(accepted_, " ")));
    }
    if (!missing_.empty())
      throw InputError(fmt::format("{} needs {}", op_, fmt::join(missing_, " ")));
  }

 private:
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  static void Parse(std::string_view text, Number& target) {
    const char* end = text.data() + text.size();
    const auto [stop, status] = std::from_chars(text.begin(), end, target);
    if (status == std::errc::result_out_of_range) throw InputError("overflows 64 bits");
    if (status == std::errc{} && stop == end) return;
    throw InputError(std::is_integral_v<Number> ? "expected a whole number" : "expected a number");
  }

  static void Parse(std::string_view text, bool& target) {
    if (text != "0" && text != "1") throw InputError("must be 0 or 1");
    target = text == "1";
  }

  static void Parse(std::string_view text, std::string_view& target) { target = text; }

  static void Parse(std::string_view text, Dims& target) {
    for (const std::string_view part : absl::StrSplit(text, 'x'))
      Parse(part, target.emplace_back());
  }

  template <NamedEnum Enum>
  static void Parse(std::string_view text, Enum& target) {
    const std::optional<Enum> value = FromName<Enum>(text);
    if (!value) throw InputError("must be one of " + AllNames<Enum>());
    target = *value;
  }

  template <typename T>
  static void Parse(std::string_view text, std::optional<T>& target) {
    Parse(text, target.emplace());
  }

  std::string_view op_;
  std::map<std::string_view, std::string_view> values_;
  std::vector<std::string> accepted_;
  std::vector<std::string> missing_;
};

void SetPerAxis(std::string_view key, const Dims& values, int64_t Axis::* field, Case& problem) {
  if (values.empty() || problem.axes.empty()) return;
  if (values.size() != 1 && values.size() != problem.axes.size()) {
    throw InputError(fmt::format("{}={}: needs one number, or one for each axis of in={}", key,
                                 Abridged(ToString(values)),
                                 Abridged(ToString(PerAxis(problem, &Axis::in)))));
  }
  for (size_t i = 0; i < problem.axes.size(); ++i) {
    problem.axes[i].*field = values[values.size() == 1 ? 0 : i];
  }
}

void ReadWindow(Fields& fields, Case& problem) {
  const auto read = [&](const std::string& key, int64_t Axis::* field) {
    Dims values;
    fields.Optional(key, values);
    SetPerAxis(key, values, field, problem);
  };
  Dims kernel;
  problem.global = problem.op == Op::kPool && fields.Is("kernel", "global");
  if (problem.global) {
    std::string_view word;
    fields.Required("kernel", word);
    kernel = PerAxis(problem, &Axis::in);
  } else {
    fields.Required("kernel", kernel);
  }
  SetPerAxis("kernel", kernel, &Axis::kernel, problem);
  read("stride", &Axis::stride);
  read("pad", &Axis::pad);
  for (Axis& axis : problem.axes) axis.pad_end = axis.pad;
  read("pad_end", &Axis::pad_end);
  read("dilation", &Axis::dilation);
  if (problem.op == Op::kDeconv) read("output_pad", &Axis::output_pad);
}

void ReadPlacement(Fields& fields, const std::string& tensor, Placement& placement) {
  fields.Optional(tensor + "_layout", placement.layout);
  fields.Optional(tensor + "_strides", placement.strides);
  fields.Optional(tensor + "_offset", placement.offset);
}

void ReadOperatorKeys(Fields& fields, Case& problem) {
  switch (problem.op) {
    case Op::kConv:
    case Op::kDeconv:
      fields.Required("k", problem.k);
      fields.Optional("groups", problem.groups);
      fields.Optional("bias", problem.bias);
      fields.Optional("out_dtype", problem.out_dtype);
      fields.Optional("math", problem.math);
      return;
    case Op::kPool:
      fields.Required("mode", problem.pool_mode);
      fields.Optional("ceil", problem.ceil);
      return;
    case Op::kLrn:
      fields.Required("size", problem.lrn.size);
      fields.Optional("mode", problem.lrn.mode);
      fields.Optional("alpha", problem.lrn.alpha);
      fields.Optional("beta", problem.lrn.beta);
      fields.Optional("shift", problem.lrn.shift);
      return;
    case Op::kDropout:
      fields.Required("p", problem.p);
      return;
  }
}

class LineWriter {
 public:
  explicit LineWriter(std::string_view op) : line_(op) {}

  template <typename T>
  void Always(std::string_view key, const T& value) {
    if constexpr (NamedEnum<T>) {
      Always(key, Name(value));
    } else {
      line_ += fmt::format(" {}={}", key, value);
    }
  }

  template <typename T>
  void Unless(const T& plain, std::string_view key, const T& value) {
    if (value != plain) Always(key, value);
  }

  // One number stands for all axes.
  void PerAxisUnless(const Dims& plain, std::string_view key, const Dims& values) {
    if (values == plain) return;
    const bool uniform = std::ranges::count(values, values[0]) == std::ssize(values);
    Always(key, ToString(uniform ? Dims{values[0]} : values));
  }

  void Place(const std::string& tensor, const Placement& placement) {
    if (placement.layout) Always(tensor + "_layout", *placement.layout);
    if (!placement.strides.empty()) Always(tensor + "_strides", ToString(placement.strides));
    Unless<int64_t>(0, tensor + "_offset", placement.offset);
  }

  const std::string& Line() const { return line_; }

 private:
  std::string line_;
};

void WriteWindow(const Case& problem, LineWriter& out) {
  const Dims ones(problem.axes.size(), 1);
  const Dims zeros(problem.axes.size(), 0);
  if (problem.global) {
    out.Always("kernel", "global");
  } else {
    out.PerAxisUnless({}, "kernel", PerAxis(problem, &Axis::kernel));
  }
  out.PerAxisUnless(ones, "stride", PerAxis(problem, &Axis::stride));
  out.PerAxisUnless(zeros, "pad", PerAxis(problem, &Axis::pad));
  out.PerAxisUnless(PerAxis(problem, &Axis::pad), "pad_end", PerAxis(problem, &Axis::pad_end));
  out.PerAxisUnless(ones, "dilation", PerAxis(problem, &Axis::dilation));
  out.Unless<int64_t>(1, "groups", problem.groups);
  if (problem.bias) out.Always("bias", 1);
  out.PerAxisUnless(zeros, "output_pad", PerAxis(problem, &Axis::output_pad));
  if (problem.ceil) out.Always("ceil", 1);
}

}  // namespace

Case ParseCase(std::string_view text) {
  const std::vector<std::string_view> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  if (words.empty()) throw InputError("the case is empty");
  const std::optional<Op> op = FromName<Op>(words[0]);
  if (!op) {
    throw InputError(
        fmt::format("'{}': a case starts with one of {}", Abridged(words[0]), AllNames<Op>()));
  }
  Case problem{.op = *op};
  Fields fields(words[0], std::span(words).subspan(1));
  fields.Required("n", problem.n);
  fields.Required("c", problem.c);
  Dims in;
  fields.Required("in", in);
  for (const int64_t size : in) problem.axes.push_back({.in = size});
  if (HasWindow(problem)) ReadWindow(fields, problem);
  ReadOperatorKeys(fields, problem);
  fields.Optional("dir", problem.dir);
  fields.Optional("dtype", problem.dtype);
  fields.Optional("layout", problem.layout);
  fields.Optional("fill", problem.fill);
  fields.Optional("seed", problem.seed);
  ReadPlacement(fields, "x", problem.x);
  if (HasWeights(problem)) ReadPlacement(fields, "w", problem.w);
  ReadPlacement(fields, "y", problem.y);
  fields.RequireComplete();
  Validate(problem);
  return Canonical(problem);
}

std::string ToString(const Case& problem) {
  const Case shown = Canonical(problem);
  const Case plain;
  LineWriter out(Name(shown.op));
  out.Unless(plain.dir, "dir", shown.dir);
  out.Unless(plain.dtype, "dtype", shown.dtype);
  if (shown.out_dtype) out.Always("out_dtype", *shown.out_dtype);
  out.Unless(plain.math, "math", shown.math);
  out.Unless(plain.layout, "layout", shown.layout);
  if (shown.op == Op::kPool) out.Always("mode", shown.pool_mode);
  out.Always("n", shown.n);
  out.Always("c", shown.c);
  if (HasWeights(shown)) out.Always("k", shown.k);
  out.Always("in", ToString(PerAxis(shown, &Axis::in)));
  if (HasWindow(shown)) WriteWindow(shown, out);
  if (shown.op == Op::kLrn) {
    out.Always("size", shown.lrn.size);
    out.Unless(plain.lrn.mode, "mode", shown.lrn.mode);
    out.Unless(plain.lrn.alpha, "alpha", shown.lrn.alpha);
    out.Unless(plain.lrn.beta, "beta", shown.lrn.beta);
    out.Unless(plain.lrn.shift, "shift", shown.lrn.shift);
  }
  if (shown.op == Op::kDropout) out.Always("p", shown.p);
  out.Place("x", shown.x);
  out.Place("w", shown.w);
  out.Place("y", shown.y);
  out.Unless(plain.fill, "fill", shown.fill);
  out.Unless(plain.seed, "seed", shown.seed);
  return out.Line();
}

std::string ToString(const Dims& dims) { return fmt::format("{}", fmt::join(dims, "x")); }

std::ostream& operator<<(std::ostream& stream, const Case& problem) {
  return stream << ToString(problem);
}

}  // namespace convcheck
