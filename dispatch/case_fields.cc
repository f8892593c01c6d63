#include "dispatch/case_fields.h"

#include "core/checked.h"
#include "core/tensor.h"

namespace convcheck::dispatch {
namespace {

bool Always(const Case&) { return true; }

template <Op kOp>
bool Is(const Case& problem) {
  return problem.op == kOp;
}

template <auto kMember>
void SetMember(CaseDraft& draft, int64_t value) {
  auto& member = draft.problem.*kMember;
  member = static_cast<std::remove_reference_t<decltype(member)>>(value);
}

template <Placement Case::* kTensor>
void SetLayout(CaseDraft& draft, int64_t value) {
  (draft.problem.*kTensor).layout = static_cast<Layout>(value);
}

template <NamedEnum Enum>
CaseField Choice(std::string_view name, bool (*is_used)(const Case&),
                 void (*set)(CaseDraft&, int64_t)) {
  constexpr auto kWords = Spellings(Enum{});
  return {.name = name, .is_used = is_used, .set = set, .words = {kWords.begin(), kWords.end()}};
}

CaseField Number(std::string_view name, bool (*is_used)(const Case&),
                 void (*set)(CaseDraft&, int64_t), int64_t least = 1,
                 int64_t most = int64_t{1} << 30) {
  return {.name = name, .is_used = is_used, .set = set, .least = least, .most = most};
}

CaseField AlongAxes(std::string_view name, bool (*is_used)(const Case&), int64_t Axis::* field) {
  return {.name = name, .is_used = is_used, .of_axis = field, .least = Axis{}.*field};
}

}  // namespace

std::span<const CaseField> CaseFields() {
  static const std::vector<CaseField> kFields = {
      Choice<Op>("op", Always, SetMember<&Case::op>),
      Choice<Direction>("dir", Always, SetMember<&Case::dir>),
      Choice<DType>("dtype", Always, SetMember<&Case::dtype>),
      Choice<PoolMode>("mode", Is<Op::kPool>, SetMember<&Case::pool_mode>),
      Choice<Layout>("layout", Always, SetMember<&Case::layout>),
      Choice<Layout>("x_layout", Always, SetLayout<&Case::x>),
      Choice<Layout>("w_layout", HasWeights, SetLayout<&Case::w>),
      Choice<Layout>("y_layout", Always, SetLayout<&Case::y>),
      Number(
          "x_gaps", Always, [](CaseDraft& to, int64_t on) { to.x_has_gaps = on == 1; }, 0, 1),
      Number(
          "rank", Always, [](CaseDraft& to, int64_t rank) { to.rank = rank; }, 1, kMaxRank),
      Number("n", Always, SetMember<&Case::n>),
      Number("c", Always, SetMember<&Case::c>),
      Number("k", HasWeights, SetMember<&Case::k>),
      Number("groups", HasWeights, SetMember<&Case::groups>),
      Number("bias", HasWeights, SetMember<&Case::bias>, 0, 1),
      Number("ceil", Is<Op::kPool>, SetMember<&Case::ceil>, 0, 1),
      Number("size", Is<Op::kLrn>, [](CaseDraft& to, int64_t size) { to.problem.lrn.size = size; }),
      AlongAxes("in", Always, &Axis::in),
      AlongAxes("kernel", HasWindow, &Axis::kernel),
      AlongAxes("stride", HasWindow, &Axis::stride),
      AlongAxes("pad", HasWindow, &Axis::pad),
      AlongAxes("pad_end", HasWindow, &Axis::pad_end),
      AlongAxes("dilation", HasWindow, &Axis::dilation),
      AlongAxes("output_pad", Is<Op::kDeconv>, &Axis::output_pad),
  };
  return kFields;
}

Case Assemble(const CaseDraft& draft) {
  Case problem = draft.problem;
  problem.c *= problem.groups;
  problem.k *= problem.groups;
  problem.axes.assign(draft.axes.rend() - static_cast<int64_t>(draft.rank), draft.axes.rend());
  for (Axis& axis : problem.axes) {
    if (axis.pad_end < 0) axis.pad_end = axis.pad;
  }
  return problem;
}

Case WithGaps(Case problem) {
  Dims strides = SpecOf(problem, Role::kX).strides;
  for (int64_t& stride : strides) stride = CheckedMul(stride, 2);
  problem.x = {.strides = strides};
  return problem;
}

}  // namespace convcheck::dispatch
