// Turns a file into lines of UTF-8, in bounded memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tools/formats/collector.h"

namespace convcheck::formats {

// Valid during the call only.
using LineCallback = std::function<void(std::string_view line, const Origin& origin)>;

// Lines end at LF, CRLF or CR, and come without colour codes and outer blanks; empty ones are left
// out. A continued line comes joined with the next, with '\n' where blanks stood at the joint.
// Lines over 1 MiB are skipped. A path of "-" is standard input. Throws InputError.
void ForEachLineOfFile(const std::string& path, Collector& collector, const LineCallback& callback);
void ForEachLineOfText(std::string_view text, Collector& collector, const LineCallback& callback);

// What Origin::file calls the path.
inline std::string NameOfFile(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

}  // namespace convcheck::formats
