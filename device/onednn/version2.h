// The functions of oneDNN 3.x, made of those of 2.x.
#pragma once

#include "device/onednn/library.h"

namespace convcheck::onednn::version2 {

// The adapters are plain functions, so a process can hold one 2.x library. They throw Unsupported
// for what 2.x has no word for. Throws Unavailable.
Api Adapt(const DynamicLibrary& file);

}  // namespace convcheck::onednn::version2
