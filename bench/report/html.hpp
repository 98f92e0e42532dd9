// The report as one page, with no script and nothing to fetch.
#pragma once

#include <string>
#include <vector>

#include "bench/report/gate.hpp"

namespace jackdaw::bench {

// Opens with the verdict, if there is one. Otherwise each result after the first is compared with the first.
std::string to_html(const std::vector<Result>& results, const Verdict* verdict = nullptr);

}  // namespace jackdaw::bench
