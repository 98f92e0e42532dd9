// `jackdaw-bench workloads`: whole programs on Jackdaw and on its peers, each run in a process of its own.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/experiment.hpp"

namespace jackdaw::bench {

inline constexpr int kMaxShrink = 8;  // the warm-up is smaller still, and must have something to do

struct WorkloadSettings {
  std::vector<double> heap_factors{2, 3};  // of the live data
  bool sweep = false;                      // factors from 1.2 to 6 instead
  bool least_heap = false;                 // search for the least heap that completes instead
  int shrink = 0;
  std::string language = "native";    // or "scheme", or "all"
  std::vector<std::string> programs;  // the user's Scheme programs, instead of ours
  Command embedder;                   // or a program of the user's that embeds the heap

  // The title, with the size if it is not the full one.
  std::string group(const std::string& title) const;
};

void measure_workloads(const Settings& settings, const WorkloadSettings& workloads, Result& result);

}  // namespace jackdaw::bench
