// Chooses what to draw of a group and of a case. Each function returns SVG, or nothing if it has no data.
#pragma once

#include <string>

#include "bench/report/grid.hpp"

namespace jackdaw::bench {

// Jackdaw's series and the best of each other family, a row for each case.
std::string draw_medians(const Grid& grid, const std::string& figure);

// For cases whose names differ only in a last number, such as a heap size or a count of workers: the figure
// against that number.
std::string draw_sweeps(const Grid& grid, const std::string& figure);

// The time in each phase of the pauses, for the collectors that report phases.
std::string draw_phases(const Grid& grid);

// One run's heap, pauses, assists and stalls over time, with its cycles shaded.
std::string draw_timeline(const Grid& grid, const Run& run);

// Each series' requests, and the idle machine's hiccups.
std::string draw_latencies(const Grid& grid, const std::string& name, const Histogram& idle_hiccups);

// For a program's runs: percentiles of pauses and latency, utilisation, and the series' pauses and heaps over
// time.
std::string draw_case(const Grid& grid, const std::string& name, const Histogram& idle_hiccups);

}  // namespace jackdaw::bench
