// What the exported programs share in order to check themselves: their data and their error bound.
#pragma once

#include <array>
#include <string>

#include "core/backend_spec.h"
#include "core/numerics.h"
#include "core/tensor.h"
#include "tools/export/template.h"

namespace convcheck::exporting {

// The blanks for the case's line, operator, direction, data, bound and time limit. The bound is
// that of docs/numerics.md for `numerics`, in a form short enough to read.
Blanks SelfCheckBlanks(const Case& problem, const Numerics& numerics);

// Whether a program holds the very inputs that `check` uses, as literals: for fill=special, and for
// one fill of a small case, where other data might miss the bug.
bool HasLiteralInputs(const Case& problem);

// Throws Inexpressible if they are too many.
Tensors LiteralInputs(const Case& problem, const Numerics& numerics);

// The case's inputs and outputs, less indices and masks, and with the y that a gradient may need.
std::vector<Role> ProgramRoles(const Case& problem);

// "1, 2, 3".
std::string List(const Dims& values);

// Literals that read back exactly, in lines indented by `indent`.
std::string List(const Values& values, std::string_view inf, std::string_view nan, int indent);

// A floating-point literal of C++ and Python.
std::string Real(double value);

// The blanks of program.cc.in that do not depend on the library. `types` names each type
// in the order of DType. `any` says which tensors the library lays out; null if it has no such
// notion.
struct ProgramLibrary {
  std::string name;
  std::array<std::string_view, Spellings(DType{}).size()> types;
  bool (*any)(const Case&, Role) = nullptr;
};
Blanks ProgramBlanks(const Case& problem, const Numerics& numerics, const ProgramLibrary& library,
                     const BackendSpec& pins, bool as_test);

// "ConvBwdWeights".
std::string SuiteName(const Case& problem);

}  // namespace convcheck::exporting
