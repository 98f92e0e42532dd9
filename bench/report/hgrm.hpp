// HdrHistogram's percentile text, which its plotter reads.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

// In milliseconds, with a line for each bucket. The histogram must not be empty.
std::string to_hgrm(const Histogram& histogram);

// A file for each case and series: the latencies of all its repeats, or its pauses if it has no latencies.
void write_hgrm_files(const std::vector<Result>& results, const std::string& folder);

}  // namespace jackdaw::bench
