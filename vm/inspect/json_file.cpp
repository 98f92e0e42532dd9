// Writing JSON.
#include "vm/inspect/json_file.hpp"

#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "vm/runtime/text.hpp"

namespace jackdaw::vm {

JsonFile::~JsonFile() {
  if (file_) std::fclose(file_);
}

bool JsonFile::open() { return (file_ = std::fopen(path_.c_str(), "we")) != nullptr; }

void JsonFile::open_or_refuse() {
  if (!open()) throw std::invalid_argument("cannot write " + path_ + ": " + std::strerror(errno));
}

void JsonFile::close() {
  const bool has_failed = std::ferror(file_) != 0;
  if (std::fclose(std::exchange(file_, nullptr)) != 0 || has_failed) fail_file("write", path_);
}

void JsonFile::print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vfprintf(file_, format, arguments);
  va_end(arguments);
}

// A file's name need not be valid UTF-8.
void JsonFile::print_string(std::string_view utf8) {
  std::string text;
  while (!utf8.empty()) {
    const int32_t c = take_char(utf8);
    if (c >= 0 && c < ' ') {
      text += {'\\', 'u', '0', '0', "01"[c >> 4], "0123456789abcdef"[c & 15]};
      continue;
    }
    if (c == '"' || c == '\\') text += '\\';
    append_utf8(text, c < 0 ? U'\ufffd' : c);
  }
  print("\"%s\"", text.c_str());
}

}  // namespace jackdaw::vm
