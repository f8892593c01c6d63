// TranslateShared from standard input to standard output, for kernels.bzl.

#include <iostream>
#include <iterator>

#include "simulator/simt/translate.h"

int main() {
  const std::string source(std::istreambuf_iterator<char>(std::cin), {});
  return (std::cout << convcheck::simt::TranslateShared(source) << std::flush) ? 0 : 1;
}
