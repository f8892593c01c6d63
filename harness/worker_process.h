// The parent's handle on one worker process. The worker is this executable again, started by exec,
// since neither OpenMP nor CUDA survives a fork.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include "harness/protocol.h"
#include "harness/status.h"

namespace convcheck {

class Descriptor {
 public:
  // Throws if `number` is a failed call's -1.
  explicit Descriptor(int number);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int Number() const { return number_; }

 private:
  int number_;
};

class WorkerProcess {
 public:
  WorkerProcess(const BackendSpec& spec, int64_t max_allocation);
  ~WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  // A worker that is gone shows in the next Await.
  void Ask(const Request& request) { Send(socket_->Number(), request); }

  // Receives a message, or else says how the worker ended: `crash`, `out_of_bounds`, or `hang` if
  // one call into the backend took more than `seconds`. Throws Interrupted.
  template <typename Message>
  std::optional<Outcome> Await(Message& message, double seconds) {
    if (!BecomesReadable(seconds)) return Hang(seconds);
    if (Receive(socket_->Number(), message)) return std::nullopt;
    return Death();
  }

  Fill CurrentFill() const { return status_->fill; }

 private:
  bool BecomesReadable(double seconds);
  Outcome Hang(double seconds) const;
  Outcome Death();
  int Reap();

  std::optional<Descriptor> socket_;
  std::shared_ptr<WorkerStatus> status_;
  pid_t pid_ = 0;
};

}  // namespace convcheck
