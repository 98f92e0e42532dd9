// The report as one page, with no script and nothing to fetch.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

// Each result after the first is also compared with the first.
std::string to_html(const std::vector<Result>& results);

}  // namespace jackdaw::bench
