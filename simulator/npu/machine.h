// The machine. It runs one core at a time, instruction by instruction, and knows nothing of
// convolutions or plans.
//
//   Machine machine(chip, tensors);
//   machine.StartCore(0);
//   for (const Instruction& instruction : instructions) machine.Execute(instruction);
//   const Usage usage = machine.Finish();
#pragma once

#include <cstdint>
#include <vector>

#include "simulator/npu/cube.h"
#include "simulator/npu/instruction.h"
#include "simulator/npu/memory.h"

namespace convcheck::npu {

struct Usage {
  BufferBytes reserved;  // this and the next: the most on any one core
  BufferBytes touched;
  PathBytes moved;                 // counted where they arrive
  int64_t cube_multiply_adds = 0;  // over whole fractals, padding included
  int64_t instructions = 0;

  bool operator==(const Usage&) const = default;
};

struct MachineOptions {
  bool dry_run = false;  // every check and count, with no data and no arithmetic
  HostIsa isa = BestHostIsa();
};

class Machine {
 public:
  // `chip` must outlive the machine.
  Machine(const Chip& chip, const std::vector<GmTensor>& tensors,
          const MachineOptions& options = {});

  // Ends the running core. The next one starts with empty buffers.
  void StartCore(int64_t core);

  // Throws MachineFault.
  void Execute(const Instruction& instruction);

  void Barrier() { gm_.Barrier(); }

  // Throws MachineFault if an output is not written in full.
  Usage Finish();

  // Where the host packs an input and finds an output.
  std::byte* Data(Role role) { return gm_.Data(role); }

 private:
  void Run(const Allocate& allocate);
  void Run(const Release& release);
  void Run(const SetBytes& set);
  void Run(const Copy& copy);
  void Run(const Load3d& load);
  void Run(const Mmad& mmad);
  void Run(const Fixpipe& fixpipe);
  void Run(const Vector& vector);

  void Move(const Address& from, const Address& to, int64_t bytes);
  const std::byte* Read(Buffer buffer, const Bursts& bursts);
  std::byte* Write(Buffer buffer, const Bursts& bursts, bool atomic = false);

  const Chip& chip_;
  bool dry_run_;
  Cube cube_;
  GlobalMemory gm_;
  Per<Buffer, LocalMemory> local_;
  Usage usage_;
  int64_t core_ = 0;
  int64_t position_ = 0;  // in the running core's instructions
};

}  // namespace convcheck::npu
