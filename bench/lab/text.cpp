#include "bench/lab/text.hpp"

#include <nlohmann/json.hpp>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace jackdaw::bench {

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // a folder opens, and fails only here
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::error_code no_size;  // as of a pipe
  const uintmax_t size = std::filesystem::file_size(path, no_size);
  std::string room;
  room.reserve(no_size ? 0 : size + 1);
  std::ostringstream contents(std::move(room));
  contents << file.rdbuf();
  return std::move(contents).str();
}

void write_file(const std::string& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents).flush())
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

void require_writable(const std::string& path) {
  std::error_code ignored;
  const bool existed = exists(std::filesystem::symlink_status(path, ignored));
  if (!std::ofstream(path, std::ios::app))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  if (!existed) std::filesystem::remove(path);
}

std::string_view trim(std::string_view text, std::string_view junk) {
  text.remove_prefix(std::min(text.find_first_not_of(junk), text.size()));
  return text.substr(0, text.find_last_not_of(junk) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string as_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  using Json = nlohmann::json;
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

}  // namespace jackdaw::bench
