#include "device/registry.h"
#include "harness/interrupt.h"
#include "harness/worker.h"
#include "tools/campaign/merge_command.h"
#include "tools/cli/check_commands.h"
#include "tools/export/export_command.h"
#include "tools/formats/import_command.h"
#include "tools/golden/commands.h"
#include "tools/npu/npu_command.h"

int main(int argc, char** argv) {
  using namespace convcheck;
  ServeIfWorker(argc, argv, MakeBackend);
  std::vector<Command> commands;
  commands.push_back(CheckCommand());
  commands.push_back(FuzzCommand());
  commands.push_back(MergeCommand());
  commands.push_back(EvalCommand());
  commands.push_back(ImportCommand());
  commands.push_back(ExportCommand());
  commands.push_back(GoldenCommand());
  commands.push_back(BugsCommand());
  commands.push_back(NpuCommand());
  commands.push_back(BackendsCommand());
  try {
    return RunCommandLine(commands, argc, argv);
  } catch (const Interrupted&) {
    return static_cast<int>(ExitCode::kInterrupted);
  }
}
