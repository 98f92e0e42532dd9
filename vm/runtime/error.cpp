// Throwing errors, out of line so that the checks that call these stay small.
#include "vm/runtime/error.hpp"

#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>
#include <tuple>
#include <unordered_set>

namespace jackdaw::vm {

std::string Location::text() const { return file ? std::string(file) + ":" + std::to_string(line) : ""; }

void fail(std::string_view message, Value irritant) {
  throw Error{ErrorKind::Plain, std::string(message), irritant};
}

void fail(ErrorKind kind, std::string_view message, Location where) {
  throw Error{kind, std::string(message), kUnbound, where};
}

void fail_type(std::string_view expected, Value got) {
  fail(std::string("expected ").append(expected).append(", but got"), got);
}

void fail_file(std::string_view action, std::string_view path) {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorKind::File, std::string("cannot ").append(action).append(" ").append(path) + ": " + reason);
}

const InlinedCall* intern_call(std::string_view procedure, Location call) {
  static std::mutex mutex;
  static auto& calls =
      *new std::map<std::tuple<uint32_t, const void*, const void*, std::string>, InlinedCall>;
  const std::lock_guard lock(mutex);
  const std::string name(procedure);
  return &calls.try_emplace({call.line, call.file, call.inlined, name}, InlinedCall{name, call})
              .first->second;
}

const char* intern_name(std::string_view name) {
  static std::mutex mutex;
  static auto& names = *new std::unordered_set<std::string>;  // threads may outlive main
  const std::lock_guard lock(mutex);
  return names.emplace(name).first->c_str();
}

}  // namespace jackdaw::vm
