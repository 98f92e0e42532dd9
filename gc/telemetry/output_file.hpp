// A file that the collector appends to between pauses. A failed write gives one message and ends the file.
#pragma once

#include <string>
#include <string_view>

namespace jackdaw {

class OutputFile {
 public:
  // An empty path gives a closed file. Throws Error, naming `option`, if the file cannot be created.
  OutputFile(const char* option, const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { close(); }

  bool is_open() const { return descriptor_ >= 0; }

  // Unbuffered, so that a crash loses nothing and a fork repeats nothing.
  void write(std::string_view text);
  void close();

 private:
  std::string path_;
  int descriptor_ = -1;
};

// As a JSON string, with its quotes. Invalid UTF-8 is replaced.
std::string json_string(std::string_view text);

}  // namespace jackdaw
