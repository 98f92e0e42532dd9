// What a reader must know before quoting a result's ratios.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

// The result's notes, then what its samples show: a shrunken run, too few repeats, and collectors that did
// not get what they were offered.
std::vector<std::string> list_caveats(const Result& result);

}  // namespace jackdaw::bench
