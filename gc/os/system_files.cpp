#include "gc/os/system_files.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace jackdaw {

std::string read_system_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text;
  for (char piece[1024]; file && !std::feof(file.get()) && !std::ferror(file.get());)
    text.append(piece, std::fread(piece, 1, sizeof piece, file.get()));
  return text;
}

LeadingNumbers::LeadingNumbers(const std::string& path) {
  const std::string text = read_system_file(path);
  char* rest = nullptr;
  first = std::max(std::strtoll(text.c_str(), &rest, 10), 0LL);
  second = std::max(std::strtoll(rest, nullptr, 10), 0LL);
}

}  // namespace jackdaw
