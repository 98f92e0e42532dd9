// `jackdaw-bench latency`: servers that take requests on a schedule, on Jackdaw and on its peers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

inline constexpr int kMaxLiveDataMib = 1 << 17;  // an item's index must fit in 31 bits, with room to spare
inline constexpr int kMaxRate = 100'000'000;
inline constexpr int kWantedOldCollections = 3;

struct LatencySettings {
  int live_mib = 1024;
  double heap_factor = 2.5;
  int mutators = 1;
  std::vector<std::string> rates{"max", "light", "half"};  // or requests a second
  std::optional<double> seconds;                           // that a run lasts at least
  std::optional<int>
      collections;            // of the old generation, that it waits for; by default none if it has seconds
  std::string wait = "spin";  // or "sleep"
};

void measure_latency(const Settings& settings, const LatencySettings& latency, Result& result);

}  // namespace jackdaw::bench
