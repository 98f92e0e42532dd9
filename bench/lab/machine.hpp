// Describes the machine that the samples come from.
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "bench/lab/result.hpp"

namespace jackdaw::bench {

std::map<std::string, std::string> describe_machine();

// Keeps this thread, and the programs that it starts, on so many of its CPUs.
void restrict_cpus(int count);

// Reads the clock in a loop for half a second. Each gap is a delay that no collector caused.
Histogram measure_idle_hiccups();

// The time that a cache line takes between the first CPU and the last, or 0 if that cannot be measured. A
// virtual machine's host moves its CPUs every few seconds, and parallel collection is slower while they are
// far apart.
double measure_core_hop_ns();

// Throws a UsageError if the machine's memory cannot hold such a heap.
void require_memory(size_t heap_mib);

// The time in UTC, as in 2030-01-31T12:00:00Z.
std::string current_date();

}  // namespace jackdaw::bench
