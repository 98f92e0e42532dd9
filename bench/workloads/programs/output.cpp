#include "bench/workloads/programs/output.hpp"

#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <string>

#include "bench/workloads/memory/memory.h"

namespace jackdaw::bench {

void print_window(int64_t start_ns, int64_t end_ns, std::clock_t cpu_start) {
  std::printf("@window %" PRId64 " %" PRId64 "\n", start_ns, end_ns);
  std::printf("@figure cpu_ms %f\n", (std::clock() - cpu_start) * 1e3 / CLOCKS_PER_SEC);
}

void print_latencies(const Latencies& latencies) {
  latencies.for_each(
      [](int64_t ns, uint64_t count) { std::printf("@latency %" PRId64 " %" PRIu64 "\n", ns, count); });
}

void print_huge_pages() {
  std::ifstream totals("/proc/self/smaps_rollup");
  for (std::string line; std::getline(totals, line);) std::printf("@memory %s\n", line.c_str());
}

void exit_on_error(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s\n", error.what());
    _exit(1);
  }
}

}  // namespace jackdaw::bench

void memory_exhausted() {
  std::puts("@exhausted");
  std::fflush(stdout);
  _exit(0);
}
