// A result as JSON. docs/benchmarking.md describes the format.
#pragma once

#include <string>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

std::string to_json_text(const Result& result);

}  // namespace jackdaw::bench
