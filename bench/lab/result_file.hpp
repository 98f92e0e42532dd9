// Results and pause logs as JSON. docs/benchmarking.md describes both formats.
#pragma once

#include <string>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

std::string to_json_text(const Result& result);

// A log becomes a result with one run, in a series named `path`. If its last line is cut off, it is read up
// to there, with a note. Any other damage throws an error that names the path and the line.
Result parse_result_or_log(const std::string& text, const std::string& path);

// Of a log that a heap has written.
std::vector<Pause> read_pauses(const std::string& path);

}  // namespace jackdaw::bench
