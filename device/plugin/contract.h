// What a user's kernel declares, in C or in Python, as an Implementation that holds it to that.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/backend.h"
#include "include/convcheck/plugin.h"

namespace convcheck::plugin {

convcheck_contract PlainContract(const Case& problem);

// Inputs, then outputs.
std::vector<Role> RolesOf(const Case& problem);

struct Operand {
  Role role = Role::kX;
  std::span<std::byte> memory;  // from the first element, with the permitted over-read
  bool is_output = false;
};

struct Operands {
  std::vector<Operand> tensors;  // in the order of RolesOf
  std::span<std::byte> workspace;
};

using Kernel = std::function<void(const Operands&)>;

// Throws Unsupported if the case puts a tensor off the contract's alignment, and std::runtime_error
// if the contract makes no sense.
Implementation UnderContract(std::string name, const convcheck_contract& contract,
                             const Case& problem, Kernel kernel);

}  // namespace convcheck::plugin
