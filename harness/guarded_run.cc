#include "harness/guarded_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/checked.h"
#include "harness/locate.h"

namespace convcheck {
namespace {

// What fills gaps, canaries and workspaces. All ones is a NaN in every float type, and spoils any
// sum that it gets into. The other is large and finite: a maximum picks it up, and adding to it
// changes it.
constexpr std::byte kNanFiller{0xff};
constexpr std::byte kFiniteFiller{0x4b};

std::byte FillerFor(FlushSide side) { return side == FlushSide::kEnd ? kNanFiller : kFiniteFiller; }

// Explicit offsets count from an address aligned like this, as device allocators give.
constexpr int64_t kAllocatorAlignment = 256;

// What outputs start as. For floats it is a signalling NaN, which no arithmetic returns. An 8-bit
// integer has no value to spare: left unwritten, it shows as a wrong value in one of the two runs.
uint64_t PoisonBits(DType dtype, FlushSide side) {
  switch (dtype) {
    case DType::kF64:
      return 0x7ff5a5a5a5a5a5a5;
    case DType::kF32:
      return 0x7fa5a5a5;
    case DType::kF16:
      return 0x7da5;
    case DType::kBF16:
      return 0x7fa5;
    default:
      return side == FlushSide::kEnd ? 0xa5a5a5a5a5a5a5a5 : 0x5a5a5a5a5a5a5a5a;
  }
}

// Calls visit(logical position, address, a zero of an unsigned type as wide as the element).
template <typename Visitor>
void ForEachWord(const TensorView& tensor, Visitor visit) {
  const auto walk = [&](auto word) {
    ForEachElement(tensor.spec.shape, tensor.spec.strides, [&](int64_t position, int64_t offset) {
      visit(position, tensor.data + offset * static_cast<int64_t>(sizeof word), word);
    });
  };
  switch (SizeOf(tensor.spec.dtype)) {
    case 1:
      return walk(uint8_t{});
    case 2:
      return walk(uint16_t{});
    case 4:
      return walk(uint32_t{});
    default:
      return walk(uint64_t{});
  }
}

void SetElements(const TensorView& tensor, uint64_t bits) {
  ForEachWord(tensor, [&](int64_t, std::byte* address, auto word) {
    std::memcpy(address, &bits, sizeof word);
  });
}

std::vector<int64_t> PositionsHolding(const TensorView& tensor, uint64_t bits) {
  std::vector<int64_t> positions;
  ForEachWord(tensor, [&](int64_t position, const std::byte* address, auto word) {
    if (std::memcmp(address, &bits, sizeof word) == 0) positions.push_back(position);
  });
  return positions;
}

class GuardedBuffers final : public Buffers {
 public:
  explicit GuardedBuffers(Workbench& bench) : bench_(bench) {}

  const TensorView& Place(const Case& problem, Role role, int64_t alignment) {
    TensorView& view = tensors_[role] = {.spec = SpecOf(problem, role)};
    const int64_t element = SizeOf(view.spec.dtype);
    const int64_t misalignment = view.spec.offset * element % kAllocatorAlignment;
    alignment = std::max(alignment, view.spec.offset > 0 ? kAllocatorAlignment : element);
    view.data =
        bench_.arena.Allocate(Name(role), SpanInBytes(view.spec), alignment, misalignment).data();
    return view;
  }

  const TensorView& Tensor(Role role) override { return tensors_.at(role); }

  std::span<std::byte> Allocate(std::string_view name, int64_t bytes, int64_t alignment) override {
    if (bytes > bench_.max_allocation) throw Unsupported("a workspace is over the memory limit");
    return bench_.arena.Allocate(name, bytes, std::max<int64_t>(alignment, 1));
  }

  void Announce(std::string_view step) override { bench_.status->step.Set(step); }

 private:
  Workbench& bench_;
  std::map<Role, TensorView> tensors_;
};

Outcome CheckInputs(const StagedInputs& inputs, Buffers& buffers) {
  for (const auto& [role, image] : inputs.images) {
    const std::byte* data = buffers.Tensor(role).data;
    if (std::memcmp(data, image.data(), image.size()) == 0) continue;
    return {.verdict = Verdict::kInputModified,
            .detail = fmt::format("{} was changed, first at byte {}", Name(role),
                                  std::mismatch(image.begin(), image.end(), data).second - data),
            .buffer = std::string(Name(role))};
  }
  return {};
}

// Overwrites the elements, so that whatever then differs from the filler is in a gap.
Outcome CheckGaps(Role role, const TensorView& tensor, std::byte filler) {
  const int64_t span = SpanInBytes(tensor.spec);
  if (span == CheckedProduct(tensor.spec.shape) * SizeOf(tensor.spec.dtype)) return {};
  SetElements(tensor, std::to_integer<uint64_t>(filler) * 0x0101010101010101);
  const int64_t changed = FindOtherThan(filler, {tensor.data, tensor.data + span}) - tensor.data;
  if (changed == span) return {};
  return {.verdict = Verdict::kOutOfBounds,
          .detail = fmt::format("write into a gap between the elements of {}, at byte {}",
                                Name(role), changed),
          .buffer = std::string(Name(role))};
}

Outcome CheckWritten(const Case& problem, Role role, const TensorView& tensor, FlushSide side) {
  const std::vector<int64_t> poisoned =
      PositionsHolding(tensor, PoisonBits(tensor.spec.dtype, side));
  const bool may_be_a_value = SizeOf(tensor.spec.dtype) == 1 && role != Role::kMask;
  if (poisoned.empty() || may_be_a_value) return {};
  return {.verdict = Verdict::kUnwrittenOutput,
          .detail = fmt::format("{} still holds poison", Name(role)),
          .buffer = std::string(Name(role)),
          .where = Locate(problem, role, poisoned)};
}

}  // namespace

StagedInputs Stage(const Case& problem, Tensors inputs) {
  StagedInputs staged{.values = std::move(inputs)};
  for (const Role role : InputRoles(problem)) {
    const TensorSpec spec = SpecOf(problem, role);
    std::vector<std::byte>& image = staged.images[role];
    image.assign(SpanInBytes(spec), kNanFiller);
    Store(staged.values.at(role), {spec, image.data()});
  }
  return staged;
}

Outcome OutOfBounds(const Overrun& overrun, bool written) {
  const int64_t distance = std::abs(overrun.distance);
  return {.verdict = Verdict::kOutOfBounds,
          .detail = fmt::format("{} {} byte{} {} of {} ({} bytes)", written ? "write" : "read",
                                distance, distance == 1 ? "" : "s",
                                overrun.distance < 0 ? "before the start" : "past the end",
                                overrun.buffer, overrun.buffer_bytes),
          .buffer = overrun.buffer};
}

Outcome CallBackend(Workbench& bench, const std::function<void()>& action) {
  try {
    const InBackend timed(*bench.status);
    action();
    return {};
  } catch (const Unsupported& refusal) {
    return {.verdict = Verdict::kUnsupported, .detail = refusal.what()};
  } catch (const Fault& fault) {
    bench.spoiled = bench.spoiled || fault.spoils_worker;
    return {.verdict = fault.verdict, .detail = fault.what()};
  } catch (const std::exception& error) {
    return {.verdict = Verdict::kError, .detail = error.what()};
  }
}

RunOutput RunGuarded(const Case& problem, const Implementation& implementation,
                     const StagedInputs& inputs, FlushSide side, Workbench& bench) {
  bench.arena.Reset(side, FillerFor(side));
  GuardedBuffers buffers(bench);
  for (const auto& [role, image] : inputs.images) {
    std::ranges::copy(image, buffers.Place(problem, role, implementation.alignment).data);
  }
  std::vector<Role> outputs = OutputRoles(problem);
  for (const Role role : outputs) {
    const TensorView& tensor = buffers.Place(problem, role, implementation.alignment);
    SetElements(tensor, PoisonBits(tensor.spec.dtype, side));
  }
  if (!implementation.writes_index) std::erase(outputs, Role::kIndex);

  RunOutput run{.outcome = CallBackend(bench, [&] { implementation.run(buffers); })};
  // The first fault found stands, from the gravest down. Damage explains an error that follows it.
  if (const std::optional<Overrun> overrun = bench.arena.DamagedCanary()) {
    run.outcome = OutOfBounds(*overrun, /*written=*/true);
  }
  const auto clean = [&] { return run.outcome.verdict == Verdict::kPass; };
  if (clean()) run.outcome = CheckInputs(inputs, buffers);
  for (const Role role : outputs) {
    if (!clean()) break;
    const TensorView& tensor = buffers.Tensor(role);
    run.outputs[role] = Load(tensor);
    const Outcome unwritten = CheckWritten(problem, role, tensor, side);
    run.outcome = CheckGaps(role, tensor, FillerFor(side));
    if (clean()) run.outcome = unwritten;
  }
  return run;
}

}  // namespace convcheck
