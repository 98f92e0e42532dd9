// Reads the small text files of /proc and /sys. It uses no streams, whose locale costs a short program more
// time and memory than its heap does.
#pragma once

#include <cstdint>
#include <string>

namespace jackdaw {

// Empty if it cannot be read.
std::string read_system_file(const std::string& path);

// The numbers that a file starts with. Zero stands for "max", for a negative number, and for no file.
struct LeadingNumbers {
  explicit LeadingNumbers(const std::string& path);

  int64_t first = 0, second = 0;
};

}  // namespace jackdaw
