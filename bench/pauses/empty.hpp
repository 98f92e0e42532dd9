// The fixed cost of a minor collection: pauses that find nothing alive.
#pragma once

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

void measure_empty_pauses(const Settings& settings, Result& result);

}  // namespace jackdaw::bench
