// Kernel code is compiled with -fsanitize=thread but linked without that sanitizer's library, so
// the call that the compiler puts before each load and store arrives here. This is how source with
// plain pointers gets checked.

#include "simulator/simt/scheduler.h"

namespace convcheck::simt {
namespace {

void Read(const void* address, size_t bytes, size_t alignment) {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(&builtins);
  if (offset >= sizeof builtins) CheckAccess(Access::kRead, address, bytes, alignment);
}

}  // namespace

void CheckRead(const void* address, size_t bytes) { Read(address, bytes, 1); }
void CheckWrite(void* address, size_t bytes) { CheckAccess(Access::kWrite, address, bytes, 1); }
void BeginAtomic(void* address, size_t bytes) {
  CheckAccess(Access::kAtomic, address, bytes, bytes);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

#define SIMT_HOOKS(bytes)                                                 \
  void __tsan_read##bytes(void* address) { Read(address, bytes, bytes); } \
  void __tsan_write##bytes(void* address) { CheckAccess(Access::kWrite, address, bytes, bytes); }
SIMT_HOOKS(1)
SIMT_HOOKS(2)
SIMT_HOOKS(4)
SIMT_HOOKS(8)
SIMT_HOOKS(16)

void __tsan_read_range(void* address, size_t bytes) { CheckRead(address, bytes); }
void __tsan_write_range(void* address, size_t bytes) { CheckWrite(address, bytes); }
void __tsan_init() {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace convcheck::simt
