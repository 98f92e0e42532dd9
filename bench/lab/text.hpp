// Whole files as text, and lists of words.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace jackdaw::bench {

// These throw an error that names the file.
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view contents);
void require_writable(const std::string& path);  // and leaves it as it was

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
std::string_view trim(std::string_view text, std::string_view junk);
std::string lower_case(std::string_view text);

// With U+FFFD for each byte that does not belong.
std::string as_utf8(std::string_view text);

// The parts that are not empty.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

// Keeps a list in the order of first appearance.
template <class T>
void add_once(std::vector<T>& list, const T& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

}  // namespace jackdaw::bench
