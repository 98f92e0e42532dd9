// What a search costs, as a whole and level by level: nanoseconds on a device, or work on the emulator.
#pragma once

#include "bench/kernels/search_problem.hpp"

namespace jackdaw::bench {

double search_cost(Testbed& testbed, SearchProblem& problem, const gpu::SearchOptions& options);
// Clearing the levels and placing the roots, which is one trip to the device.
double set_up_cost(Testbed& testbed, SearchProblem& problem);

// One sample for each level, with each variation's median cost over the repeats. No degrees are counted.
std::vector<gpu::LevelSample> profile(Testbed& testbed, SearchProblem& problem);
// The sum of each level's least cost.
double best_per_level(const std::vector<gpu::LevelSample>& samples);

}  // namespace jackdaw::bench
