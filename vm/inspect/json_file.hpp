// A file of JSON, which is too large to build in memory first.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace jackdaw::vm {

class JsonFile {
 public:
  explicit JsonFile(std::string path) : path_(std::move(path)) {}
  JsonFile(const JsonFile&) = delete;
  ~JsonFile();

  // The first leaves errno set if it fails, and the second throws if any write has.
  bool open();
  void close();
  void open_or_refuse();  // for a path on the command line: throws std::invalid_argument

  [[gnu::format(printf, 2, 3)]] void print(const char* format, ...);
  void print_string(std::string_view utf8);

 private:
  std::string path_;
  std::FILE* file_ = nullptr;
};

}  // namespace jackdaw::vm
