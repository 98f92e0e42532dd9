// Results as JSON, and logs as results. docs/benchmarking.md describes the formats.
#pragma once

#include <string>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

inline constexpr const char* kLogGroup = "Pause logs";

std::string to_json_text(const Result& result);

// A log of any format in logs/ becomes a result with one run, in a series named `path`. Damage throws an
// error that names the path and the line.
Result parse_result_or_log(const std::string& text, const std::string& path);

}  // namespace jackdaw::bench
