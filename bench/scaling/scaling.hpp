// `jackdaw-bench scaling`: pauses against the number of workers, under each stealing and termination policy.
// Real workers go up to the cores present, and simulated ones to 256.
#pragma once

#include <vector>

#include "bench/pauses/pauses.hpp"
#include "bench/scaling/simulation.hpp"

namespace jackdaw::bench {

struct ScalingSettings {
  std::vector<unsigned> samples;  // simulate these fixed sample counts, instead of the baseline policies
  Costs costs;
};

void measure_scaling(const Settings& settings, NodeId nodes, const ScalingSettings& scaling, Result& result);

}  // namespace jackdaw::bench
