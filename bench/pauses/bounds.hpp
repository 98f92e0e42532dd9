// Programs that try to make the heap take a long pause, and the worst that each gets.
#pragma once

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

// Each keeps about 64 bytes alive for each node.
void measure_bounds(const Settings& settings, size_t nodes, Result& result);

}  // namespace jackdaw::bench
