#include "gc/base/error.hpp"

#include <jackdaw/jackdaw.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace jackdaw {
namespace {

// Fixed in size, so that reporting a lack of memory needs none.
thread_local char last_error[512];

void print(const char* format, va_list arguments) {
  char message[sizeof last_error];
  std::vsnprintf(message, sizeof message, format, arguments);
  std::fprintf(stderr, "jackdaw: %s\n", message);
}

}  // namespace

void set_last_error(std::string_view message) noexcept {
  last_error[message.copy(last_error, sizeof last_error - 1)] = '\0';
}

void warn(const char* format, ...) noexcept {
  va_list arguments;
  va_start(arguments, format);
  print(format, arguments);
  va_end(arguments);
}

void fatal(const char* format, ...) noexcept {
  va_list arguments;
  va_start(arguments, format);
  print(format, arguments);
  va_end(arguments);
  std::abort();
}

}  // namespace jackdaw

const char* jd_last_error() noexcept { return jackdaw::last_error; }
