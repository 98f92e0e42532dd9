// Finds what made one pause long, and what a whole run's collections say of its heap.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

struct Finding {
  std::string topic;   // the same for findings that differ only in their numbers
  std::string fact;    // a sentence
  std::string remedy;  // a sentence, or nothing
};

// At least one. The pause must be one of the run's.
std::vector<Finding> diagnose(const Pause& pause, const Run& run);

std::optional<Finding> diagnose_heap_size(const Run& run);
std::optional<Finding> diagnose_stalls(const Run& run);

}  // namespace jackdaw::bench
