// Puts several results together.
#pragma once

#include <vector>

#include "bench/lab/result.hpp"
#include "bench/report/table.hpp"

namespace jackdaw::bench {

// Results that have no case of one series in common are pieces of one, and are joined. A result that measures
// something again starts another, to be compared with the first.
std::vector<Result> join_pieces(std::vector<Result> pieces);

// The figures whose ratio, after over before, has a 95% interval that leaves out 1.
Table compare(const Result& before, const Result& after);

}  // namespace jackdaw::bench
