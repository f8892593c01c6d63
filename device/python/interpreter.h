// Python inside this process, so that its arrays can view the harness's own buffers. libpython is
// loaded at run time, and only its stable ABI is used: one binary serves Python 3.10 and later.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/embedded_file.h"
#include "device/dynamic_library.h"
#include "device/python/find_python.h"

namespace convcheck::python {

// Holds one reference.
using Object = std::shared_ptr<void>;

// A process can have only one, and uses it from the thread that made it.
class Interpreter {
 public:
  // `modules` become importable under their base names. Throws Unavailable.
  Interpreter(const Installation& installation, std::span<const EmbeddedFile> modules);

  // These throw std::runtime_error after printing Python's exception. A format is Py_BuildValue's
  // for Call and PyArg_ParseTuple's for Unpack.
  Object Import(const char* module) const { return Own(import_(module)); }

  template <typename... Arguments>
  Object Call(const Object& object, const char* method, const char* format,
              Arguments... arguments) const {
    return Own(call_method_(object.get(), method, format, arguments...));
  }

  template <typename... Targets>
  void Unpack(const Object& tuple, const char* format, Targets*... targets) const {
    Check(parse_tuple_(tuple.get(), format, targets...) != 0);
  }

 private:
  void Check(bool succeeded) const;
  Object Own(void* object) const;

  DynamicLibrary library_;
  void* (*import_)(const char*) = nullptr;
  void* (*call_method_)(void*, const char*, const char*, ...) = nullptr;
  int (*parse_tuple_)(void*, const char*, ...) = nullptr;
  void (*release_)(void*) = nullptr;
  void (*print_error_)() = nullptr;
};

}  // namespace convcheck::python
