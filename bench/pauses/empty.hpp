// The fixed cost of a minor collection: pauses that find nothing young alive, beside many idle roots.
#pragma once

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

void measure_empty_pauses(const Settings& settings, size_t nodes, Result& result);

}  // namespace jackdaw::bench
