// Puts several results together.
#pragma once

#include <vector>

#include "bench/lab/result.hpp"
#include "bench/report/table.hpp"

namespace jackdaw::bench {

// Results that have no case of one series in common are pieces of one, and are joined. A result that measures
// something again starts another, to be compared with the first.
std::vector<Result> join_pieces(std::vector<Result> pieces);

// Takes results as repeats of one. Their logs become one series, with this name.
Result pool(std::vector<Result> repeats, const std::string& name);

// Warnings that the two were measured on other machines, or under other loads.
std::vector<std::string> list_differences(const Result& before, const Result& after);

// The figures whose ratio, after over before, has a 95% interval that leaves out 1.
Table compare(const Result& before, const Result& after);

}  // namespace jackdaw::bench
