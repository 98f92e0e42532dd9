// `jackdaw-bench pauses`: one collection of each heap shape, beside HotSpot.
#pragma once

#include "bench/lab/experiment.hpp"
#include "bench/pauses/subject.hpp"

namespace jackdaw::bench {

struct ShapeSettings {
  NodeId nodes = kDefaultNodes;
  std::string shapes = "standard";  // or "other", or "all" for both, or "empty", or "bounds"
};

void measure_pauses(const Settings& settings, const ShapeSettings& shapes, Result& result);

}  // namespace jackdaw::bench
