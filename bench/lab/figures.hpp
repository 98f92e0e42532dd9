// The figures that follow from a run's pauses and latencies.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

// The least value that at least this fraction of the samples do not exceed. The histogram must not be empty.
double percentile(const Histogram& histogram, double fraction);

uint64_t count_of(const Histogram& histogram);
Histogram pool_pauses(const std::vector<const Run*>& runs);
Histogram pool_latencies(const std::vector<const Run*>& runs);

// Time in which pauses overlap counts once.
double paused_ms(const std::vector<Pause>& pauses);

// The least share of any window of this length, within a run of `total_ms`, that was left to the mutators
// (Cheng and Blelloch, PLDI 2001). The pauses must be in order.
double minimum_utilisation(const std::vector<Pause>& pauses, double total_ms, double window_ms);

// Makes this time the zero of the run's pauses and cycles.
void count_from(double origin_ms, Run& run);

// Adds them all to a run whose collector reports its pauses.
void add_figures(Run& run);

// Of the walks around a collection.
void add_walks(Run& run, double before_ms, double after_ms);

// In words, with its unit.
std::string figure_title(const std::string& figure);

// Which way a figure is better. One that only describes the run has no ratios.
enum class Better { lower, higher, neither };
Better better_way(const std::string& figure);

}  // namespace jackdaw::bench
