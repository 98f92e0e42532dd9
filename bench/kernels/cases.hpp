// The benchmarks of each part of the GPU library.
#pragma once

#include <jackdaw/gpu/traverse/decision_tree.hpp>

#include "bench/kernels/testbed.hpp"

namespace jackdaw::bench {

void run_sort_cases(Testbed& testbed);
void run_queue_cases(Testbed& testbed);
void run_rank_cases(Testbed& testbed);
// On generated graphs, if none is given.
void run_search_cases(Testbed& testbed, const gpu::DecisionTree& tree, const std::vector<HostGraph>& given);

// An empty `file` stands for the device's own calibration file.
gpu::DecisionTree load_tree(Testbed& testbed, const std::string& file);
// Trains a tree, compares it with the other choices on graphs that it has not seen, and saves it.
void calibrate(Testbed& testbed, const std::string& file);
// For training: gives each of a search's `levels` that lacks its largest hub a light twin that has it.
void add_twins_with_hubs(std::vector<gpu::LevelSample>& samples, const gpu::GraphShape& shape,
                         const std::vector<gpu::Progress>& levels);
// Sets the tree's cost on each graph against the best choice for each level.
void validate(Testbed& testbed, const gpu::DecisionTree& tree, const std::vector<HostGraph>& graphs);

}  // namespace jackdaw::bench
