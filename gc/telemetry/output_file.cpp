#include "gc/telemetry/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <jackdaw/heap.hpp>
#include <nlohmann/json.hpp>
#include <utility>

#include "gc/base/error.hpp"
#include "gc/os/thread.hpp"

namespace jackdaw {

OutputFile::OutputFile(const char* option, const std::string& path) : path_(path) {
  if (path.empty()) return;
  descriptor_ = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  if (!is_open()) {
    const std::string reason = std::strerror(errno);
    throw Error(std::string("heap option '") + option + "': cannot write '" + path + "': " + reason);
  }
}

void OutputFile::write(std::string_view text) {
  if (!is_open()) return;
  const QuietWrites quiet;
  while (is_open() && !text.empty()) {
    if (const ssize_t written = ::write(descriptor_, text.data(), text.size()); written >= 0) {
      text.remove_prefix(written);
    } else if (errno != EINTR) {
      warn("cannot write '%s', so it ends here: %s", path_.c_str(), std::strerror(errno));
      close();
    }
  }
}

void OutputFile::close() {
  if (is_open()) ::close(std::exchange(descriptor_, -1));
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace jackdaw
