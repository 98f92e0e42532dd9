// How a fuzzer reports a property that its input has broken.
#pragma once

#include <cstdio>
#include <cstdlib>

inline void require(bool condition, const char* fault) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", fault);
  std::abort();
}
