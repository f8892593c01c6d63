// The error for anything a user can mend: a case, a flag, a file. It ends a run with exit code 2.
#pragma once

#include <stdexcept>

namespace convcheck {

// The message names the cause: the key and the value, or the path and the line.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace convcheck
