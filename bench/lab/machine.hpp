// Describes the machine that the samples come from.
#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace jackdaw::bench {

std::map<std::string, std::string> describe_machine();

// Throws a UsageError if the machine's memory cannot hold such a heap.
void require_memory(size_t heap_mib);

// The time in UTC, as in 2030-01-31T12:00:00Z.
std::string current_date();

}  // namespace jackdaw::bench
