// Prints the parts of a transcript (see lab/transcript.hpp) that the workloads and the servers share.
#pragma once

#include <cstdint>
#include <ctime>
#include <functional>

#include "bench/lab/latency.hpp"

namespace jackdaw::bench {

// The timed part, which has just ended, and its CPU time.
void print_window(int64_t start_ns, int64_t end_ns, std::clock_t cpu_start);

void print_latencies(const Latencies& latencies);

// How much of the process is on huge pages.
void print_huge_pages();

// If `work` throws, prints the message and ends the process at once, whatever its other threads do.
void exit_on_error(const std::function<void()>& work);

}  // namespace jackdaw::bench
