// Every median and ratio, with its interval, one to a row.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

std::string to_csv(const std::vector<Result>& results);

}  // namespace jackdaw::bench
