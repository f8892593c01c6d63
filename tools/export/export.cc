#include "tools/export/export.h"

#include <algorithm>

#include "core/case_rules.h"
#include "tools/export/writers.h"

namespace convcheck {
namespace {

Exported Write(const Case& problem, ExportFormat format, const BackendSpec& backend) {
  using namespace exporting;
  switch (format) {
    case ExportFormat::kBenchdnn:
      return WriteBenchdnn(problem, backend);
    case ExportFormat::kMiopen:
      return WriteMiopen(problem, backend);
    case ExportFormat::kPytorch:
      return WritePytorch(problem, backend);
    case ExportFormat::kOnednnCpp:
      return WriteOnednnProgram(problem, backend, /*as_test=*/false);
    case ExportFormat::kCudnnCpp:
      return WriteCudnnProgram(problem, backend, /*as_test=*/false);
    case ExportFormat::kGtest:
      break;
  }
  if (backend.name == "cudnn") return WriteCudnnProgram(problem, backend, /*as_test=*/true);
  if (backend.name.empty() || backend.name == "onednn") {
    return WriteOnednnProgram(problem, backend, /*as_test=*/true);
  }
  return WriteHarnessTest(problem, backend);
}

}  // namespace

Exported Export(const Case& problem, ExportFormat format,
                const std::optional<BackendSpec>& backend) {
  Validate(problem);
  const BackendSpec spec = backend.value_or(BackendSpec{});
  // A line break would end the comment or command that quotes the option.
  if (std::ranges::any_of(ToString(spec), [](unsigned char c) { return c < ' '; })) {
    throw InputError("--backend holds a control character");
  }
  try {
    return Write(Canonical(problem), format, spec);
  } catch (const exporting::Inexpressible& reason) {
    throw InputError(std::string(Name(format)) + " cannot express the case: " + reason.what());
  }
}

}  // namespace convcheck
