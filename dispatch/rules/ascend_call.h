// What the Ascend rules share: a 2D weight gradient as the vendor's host code sees it, the steps of
// the routing that come before any test, and the gate of the 3D kernel's tiler.
#pragma once

#include "dispatch/rule.h"
#include "dispatch/rules/ascend_formulas.h"
#include "simulator/npu/chip.h"

namespace convcheck::dispatch::ascend {

inline constexpr const char* k3d = "dw3d";
inline constexpr const char* k2d = "dw2d";

struct Call {
  const Case& problem;
  const npu::Chip& chip;
  int64_t l1_bytes = 0;
  Axis h;
  Axis w;
  bool with_dx = false;  // the same call asks for the data gradient
  Operands as_given;     // dy and x in their ordinary roles, in the caller's types
  Operands as_computed;  // exchanged if transposed, and in the type of the computation
};

inline Decision Accept(std::string clause, std::string numbers) {
  return {.route = k3d, .clause = std::move(clause), .numbers = std::move(numbers)};
}

inline Decision Refuse(std::string clause, std::string numbers) {
  return {.route = k2d, .clause = std::move(clause), .numbers = std::move(numbers), .refused = k3d};
}

// "512 + 349248 = 349760 bytes of 524288".
std::string Describe(const L1Need& need, int64_t l1_bytes);

std::optional<Decision> PaddingRefusal(const Call& call);

// The 3D tiler's first stage, in its last published form: load3d's ranges, the padding along H, and
// the L1 formula with no shortcut.
Decision Gate(const Call& call, L1Need (*need_of)(const Operands&));

enum class Chips : uint8_t { kFamily2201, kAny };

// A rule that leaves deterministic calls on `chips` to `test`.
Rule RuleWith(Decision (*test)(const Call&), Chips chips = Chips::kFamily2201);

}  // namespace convcheck::dispatch::ascend
