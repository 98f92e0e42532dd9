// What the readers of results and of pause logs share.
#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <optional>
#include <stdexcept>

namespace jackdaw::bench {

using Json = nlohmann::json;

// The library's message, without its code.
inline std::string reason(const std::exception& error) {
  const std::string message = error.what();
  return dynamic_cast<const Json::exception*>(&error) ? message.substr(message.find("] ") + 2) : message;
}

inline double quantity(const Json& object, std::string_view field, std::optional<double> if_missing = {}) {
  const auto found = object.find(field);
  if (found == object.end()) {
    if (!if_missing) throw std::runtime_error(fmt::format("\"{}\" is missing", field));
    return *if_missing;
  }
  if (!found->is_number() || *found < 0)
    throw std::runtime_error(fmt::format("\"{}\" must be a number, and not negative", field));
  return *found;
}

inline void require_known_schema(const Json& json, int known) {
  if (const double schema = quantity(json, "schema", known); schema > known)
    throw std::runtime_error(fmt::format("schema {} is newer than this program's, {}", schema, known));
}

}  // namespace jackdaw::bench
