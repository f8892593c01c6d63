// Writes a case in the form that a vendor wants: a command for its own tool, or a program that
// stands alone and checks its result. docs/reproducing.md says what each format can express.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/backend_spec.h"
#include "core/case.h"

namespace convcheck {

enum class ExportFormat : uint8_t { kBenchdnn, kMiopen, kPytorch, kOnednnCpp, kCudnnCpp, kGtest };
constexpr auto Spellings(ExportFormat) {
  return Spelled("benchdnn", "miopen", "pytorch", "onednn-cpp", "cudnn-cpp", "gtest");
}

struct Exported {
  std::string text;
  std::vector<std::string> notes;  // what of the case or the backend the text does not pin
};

// Pins what it can of `backend`: implementation, instruction set, threads. Loads no library. Throws
// InputError, saying why, if the format cannot express the case.
Exported Export(const Case& problem, ExportFormat format,
                const std::optional<BackendSpec>& backend = {});

}  // namespace convcheck
