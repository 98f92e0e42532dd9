// The C++ exceptions that leave a builtin or an instruction.
#pragma once

#include <string>
#include <string_view>

#include "vm/runtime/value.hpp"

namespace jackdaw::vm {

enum class ErrorKind { Plain, File, Read, Syntax, Resource, StackOverflow, Interrupt };

struct InlinedCall;

// It points into the arena or the Code that holds it.
struct Location {
  const char* file = nullptr;  // null in the VM's own libraries, and in data given to `eval`
  uint32_t line = 0;
  const InlinedCall* inlined = nullptr;  // that brought this code into another procedure

  size_t depth() const;      // of inlining
  std::string text() const;  // "file:line", or nothing
};

// A frame that backtraces show though it never exists.
struct InlinedCall {
  const char* procedure;
  uint32_t line;  // of its definition
  Location call;
};

// The interpreter turns this into an error object, and raises it.
struct Error {
  ErrorKind kind = ErrorKind::Plain;
  std::string message;
  Value irritant = kUnbound;  // no root: nothing collects between the throw and the catch
  std::string place = {};     // of a fault in source text
};

// Ends the thread at once.
struct Termination {};

[[noreturn]] void fail(std::string_view message, Value irritant = kUnbound);
[[noreturn]] void fail(ErrorKind, std::string_view message, Location where = {});
[[noreturn]] void fail_type(std::string_view expected, Value got);
[[noreturn]] void fail_file(std::string_view action, std::string_view path);  // adds errno's text

}  // namespace jackdaw::vm
