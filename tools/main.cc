#include "device/registry.h"
#include "harness/interrupt.h"
#include "harness/worker.h"
#include "tools/cli/check_commands.h"
#include "tools/formats/import_command.h"

int main(int argc, char** argv) {
  using namespace convcheck;
  ServeIfWorker(argc, argv, MakeBackend);
  const std::vector<Command> commands = {
      CheckCommand(), FuzzCommand(), EvalCommand(), ImportCommand(), BackendsCommand(),
  };
  try {
    return RunCommandLine(commands, argc, argv);
  } catch (const Interrupted&) {
    return static_cast<int>(ExitCode::kInterrupted);
  }
}
