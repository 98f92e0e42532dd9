// Runs one workload, in a process of its own, and prints a transcript (see lab/transcript.hpp).
//
//   workload-MANAGER NAME SHRINK WARM_UP_SHRINK THREADS HEAP_MIB WORKERS HEAP_OPTIONS

#include "bench/workloads/programs/runner.hpp"

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <map>
#include <stdexcept>
#include <thread>
#include <vector>

#include "bench/workloads/programs/output.hpp"
#include "bench/workloads/programs/programs.h"

namespace jackdaw::bench {
namespace {

using Workload = bool (*)(mutator*, int);

// Pauses are printed into this, so that no write interrupts the workload.
std::array<char, size_t{64} << 20> output_buffer;

Workload find_workload(const std::string& name) {
  const std::map<std::string, Workload> workloads{
#ifdef JACKDAW_JACKDAW_H
      {"ephemerons", run_ephemerons},
#endif
      {"gcbench", run_gcbench},           {"binary-trees", run_binary_trees}, {"splay", run_splay},
      {"message-ring", run_message_ring}, {"lru-cache", run_lru_cache}};
  if (!workloads.contains(name)) throw std::runtime_error("no workload is called " + name);
  return workloads.at(name);
}

void run_copies(Workload workload, int shrink, int threads) {
  std::atomic<bool> right = true;
  const auto run_copy = [&] {
    mutator* m = attach_thread();
    if (!workload(m, shrink)) right = false;
    detach_thread(m);
  };
  std::vector<std::jthread> others(threads - 1);
  for (std::jthread& other : others) other = std::jthread(run_copy);
  run_copy();
  others.clear();
  if (!right) throw std::runtime_error("the workload's result is wrong");
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 7) throw std::runtime_error("this program is for jackdaw-bench to run");
  const Workload workload = find_workload(arguments[0]);
  const int threads = std::stoi(arguments[3]);
  std::setvbuf(stdout, output_buffer.data(), _IOFBF, output_buffer.size());
  std::printf("@flags %s\n",
              start_memory(std::stoul(arguments[4]), std::stoi(arguments[5]), arguments[6]).c_str());

  run_copies(workload, std::stoi(arguments[2]), threads);
  mutator* m = attach_thread();
  collect_everything(m);
  detach_thread(m);
  request_latencies() = {};

  const std::clock_t cpu_start = std::clock();
  const int64_t start = now_ns();
  run_copies(workload, std::stoi(arguments[1]), threads);
  print_window(start, now_ns(), cpu_start);
  print_latencies(request_latencies());
  print_huge_pages();
}

}  // namespace

void report_pause(int64_t length_ns, int64_t safepoint_ns, uint64_t live_bytes, const char* kind) {
  std::printf("@pause %" PRId64 " %" PRId64 " %" PRId64 " %" PRIu64 " %s\n", now_ns() - length_ns, length_ns,
              safepoint_ns, live_bytes, kind);
}

void report_phase(int64_t ns, const char* name) { std::printf("@phase %" PRId64 " %s\n", ns, name); }

Latencies& request_latencies() {
  static Latencies latencies;
  return latencies;
}

}  // namespace jackdaw::bench

int main(int argc, char** argv) {
  jackdaw::bench::exit_on_error([&] { jackdaw::bench::run({argv + 1, argv + argc}); });
}
