// A stack that can be left and resumed without a system call.
//
// It uses Boost.Context's primitives, not its `fiber` class: that one unwinds an abandoned stack,
// which kernel code does not allow, and tells AddressSanitizer of switches only over ucontext.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <cstdint>

namespace convcheck::simt {

class Fiber {
 public:
  // Stands for whichever stack first switches away from it.
  Fiber() = default;
  // `body` never returns. Fibers that take turns should have consecutive numbers.
  Fiber(void (*body)(), size_t number);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // Called on the running fiber; returns when another switches back to it.
  void SwitchTo(Fiber& next);

  // Forgets what a suspended fiber was doing: it will start `body` again.
  void Restart();

  bool Holds(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(bottom_) < bytes_;
  }

 private:
  static void Enter(boost::context::detail::transfer_t from);
  void Arrive(boost::context::detail::transfer_t from);

  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* target_ = nullptr;  // of the latest switch
  const void* bottom_ = nullptr;
  size_t bytes_ = 0;
  void (*body_)() = nullptr;
  std::byte* mapping_ = nullptr;
  [[maybe_unused]] void* sanitizer_stack_ = nullptr;
};

}  // namespace convcheck::simt
