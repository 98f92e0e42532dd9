// Throwing errors, out of line so that the checks that call these stay small.
#include "vm/runtime/error.hpp"

#include <cerrno>
#include <system_error>

namespace jackdaw::vm {

size_t Location::depth() const { return inlined ? 1 + inlined->call.depth() : 0; }

std::string Location::text() const { return file ? std::string(file) + ":" + std::to_string(line) : ""; }

void fail(std::string_view message, Value irritant) {
  throw Error{ErrorKind::Plain, std::string(message), irritant};
}

void fail(ErrorKind kind, std::string_view message, Location where) {
  throw Error{kind, std::string(message), kUnbound, where.text()};
}

void fail_type(std::string_view expected, Value got) {
  fail(std::string("expected ").append(expected).append(", but got"), got);
}

void fail_file(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorKind::File, std::string("cannot ").append(action).append(" ").append(path) + ": " + reason);
}

}  // namespace jackdaw::vm
