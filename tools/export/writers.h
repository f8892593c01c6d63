// The writer of each format, and what they share.
#pragma once

#include <initializer_list>
#include <string_view>

#include "core/error.h"
#include "core/tensor.h"
#include "tools/export/export.h"

namespace convcheck::exporting {

// The message completes "FORMAT cannot express the case: ".
struct Inexpressible : InputError {
  using InputError::InputError;
};

inline void Require(bool holds, const char* reason) {
  if (!holds) throw Inexpressible(reason);
}

// A backend with an empty name stands for none.
Exported WriteBenchdnn(const Case& problem, const BackendSpec& backend);
Exported WriteMiopen(const Case& problem, const BackendSpec& backend);
Exported WritePytorch(const Case& problem, const BackendSpec& backend);
Exported WriteOnednnProgram(const Case& problem, const BackendSpec& backend, bool as_test);
Exported WriteCudnnProgram(const Case& problem, const BackendSpec& backend, bool as_test);
Exported WriteHarnessTest(const Case& problem, const BackendSpec& backend);

// The options of `backend` that a format can pin: those among `keys`, if the backend is one of
// `names`. Adds a note for the rest.
BackendSpec Pins(const BackendSpec& backend, std::initializer_list<std::string_view> names,
                 std::initializer_list<std::string_view> keys, Exported& exported);

// The option isa= as ONEDNN_MAX_CPU_ISA spells it. Throws InputError for an unknown one.
std::optional<std::string> PinnedIsa(const BackendSpec& pins);
std::optional<int64_t> PinnedThreads(const BackendSpec& pins);

// The same problem with pad_end = pad, in ceil mode only if that is needed and allowed. Throws
// Inexpressible if there is none.
Case WithSymmetricPadding(const Case& problem, bool allow_ceil);

// The same problem with at least two spatial axes. LRN within a channel must not be 1-D.
Case AtLeast2d(Case problem);

// The dense layout that a tensor has in memory; nothing for a view.
std::optional<Layout> DenseLayoutOf(const Case& problem, Role role);

bool HasOffsets(const Case& problem);

}  // namespace convcheck::exporting
