#include "tools/formats/import_command.h"

#include <fmt/format.h>

#include <cstdio>
#include <memory>

#include "core/case_text.h"
#include "tools/formats/read.h"

namespace convcheck {
namespace {

struct ImportOptions {
  CaseSources sources;
  bool origins = false;
};

ExitCode Import(const ImportOptions& options) {
  const ReadSummary summary = ReadCases(options.sources, [&](const FoundCase& found) {
    fmt::print("{}{}\n", ToString(found.problem),
               options.origins ? "  # " + ToString(found.origin) : "");
  });
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  fmt::print(stderr, "{}{} distinct {}, {} repeated\n", ToString(summary), summary.cases,
             summary.cases == 1 ? "case" : "cases", summary.duplicates);
  return ExitCode::kNothingNew;
}

}  // namespace

Command ImportCommand() {
  auto options = std::make_shared<ImportOptions>();
  return {.name = "import",
          .summary =
              "Print the cases in logs and commands of oneDNN, cuDNN, MIOpen and PyTorch, or in a "
              "model",
          .example = "ONEDNN_VERBOSE=1 python train.py | convcheck import - > cases.txt",
          .flags = {{"FILE", "Logs, batch files, pastes or ONNX models; - is standard input",
                     &options->sources.files, true},
                    {"--axis", kAxisHelp, &options->sources.axes},
                    {"--origins", "Add each case's file and line as a comment", &options->origins}},
          .run = [options] { return Import(*options); }};
}

}  // namespace convcheck
