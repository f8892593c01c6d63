// A text file compiled into the binary by tools/build_defs/embed.bzl.
#pragma once

#include <span>
#include <string_view>

namespace convcheck {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace convcheck
