// Reads the cases of an ONNX model, through ONNX's own Python library.
#pragma once

#include <string>
#include <vector>

#include "tools/formats/collector.h"

namespace convcheck::formats {

// By its extension, or by the bytes that start every model and no text.
bool IsOnnxModel(const std::string& path);

// `axes` are NAME=SIZE. An origin's line is the node's number. Throws InputError and Unavailable.
void ReadOnnxModel(const std::string& path, const std::vector<std::string>& axes,
                   Collector& collector);

}  // namespace convcheck::formats
