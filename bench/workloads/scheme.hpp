// The workloads in Scheme, or the user's programs, on the `jackdaw` command, Chez Scheme and Guile.
//
// A run is a whole process, start-up included, and each system sizes its own heap: Chez cannot be given a
// limit.
#pragma once

#include "bench/workloads/workloads.hpp"

namespace jackdaw::bench {

void measure_scheme(const Settings& settings, const WorkloadSettings& workloads, Result& result);

}  // namespace jackdaw::bench
