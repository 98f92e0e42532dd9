#include "bench/lab/machine.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <ctime>
#include <fstream>
#include <future>
#include <system_error>
#include <thread>

#include "bench/lab/experiment.hpp"
#include "bench/lab/latency.hpp"

namespace jackdaw::bench {
namespace {

size_t memory_mib() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / kMiB; }

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);)
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  return "unknown";
}

// The file lists the choices, with the one in force in brackets.
std::string huge_page_policy() {
  std::ifstream choices("/sys/kernel/mm/transparent_hugepage/enabled");
  for (std::string word; choices >> word;)
    if (word.starts_with('[')) return word.substr(1, word.size() - 2);
  return "unknown";
}

cpu_set_t allowed_cpus() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

}  // namespace

std::map<std::string, std::string> describe_machine() {
  utsname system{};
  uname(&system);
  const cpu_set_t allowed = allowed_cpus();
  return {{"processor", processor_name()},
          {"cores", std::to_string(CPU_COUNT(&allowed))},
          {"memory", fmt::format("{} MiB", memory_mib())},
          {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
          {"huge pages", huge_page_policy()},
          {"compiler", JACKDAW_BENCH_COMPILER}};
}

// The first CPU takes the most interrupts, so it is the first to go.
void restrict_cpus(int count) {
  cpu_set_t allowed = allowed_cpus();
  if (count > CPU_COUNT(&allowed))
    throw UsageError(fmt::format("--cpus {}: only {} are available", count, CPU_COUNT(&allowed)));
  for (int cpu = 0; CPU_COUNT(&allowed) > count; ++cpu) CPU_CLR(cpu, &allowed);
  if (sched_setaffinity(0, sizeof allowed, &allowed) != 0)
    throw std::system_error(errno, std::generic_category(), "--cpus");
}

Histogram measure_idle_hiccups() {
  constexpr int64_t kDurationNs = 500'000'000;
  Latencies gaps;
  const int64_t start = now_ns();
  for (int64_t previous = start; previous < start + kDurationNs;) {
    const int64_t now = now_ns();
    gaps.add(now - previous);
    previous = now;
  }
  Histogram hiccups;
  gaps.for_each([&](int64_t ns, uint64_t count) { hiccups[ns / 1e6] = count; });
  return hiccups;
}

double measure_core_hop_ns() {
  constexpr int kRounds = 4, kHops = 400;
  constexpr int64_t kPatienceNs = 10'000'000;  // on a busy machine the two threads seldom run together
  const cpu_set_t allowed = allowed_cpus();
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  if (cpus.size() < 2) return 0;

  alignas(64) std::atomic<int> turn = 0;
  const int64_t deadline = now_ns() + kPatienceNs;
  const auto play = [&turn, deadline](int cpu, int side) {
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    double least = 0;
    for (int round = 0; round < kRounds; ++round) {
      const int64_t start = now_ns();
      for (int hop = round * kHops + side; hop < (round + 1) * kHops; hop += 2) {
        for (unsigned spins = 1; turn != hop; ++spins)
          if (spins % 4096 == 0 && now_ns() > deadline) return least;
        turn = hop + 1;
      }
      const double ns = static_cast<double>(now_ns() - start) / kHops;
      if (round > 0) least = least == 0 ? ns : std::min(least, ns);  // the first waits for the other thread
    }
    return least;
  };
  const std::jthread other(play, cpus.back(), 1);
  return std::async(std::launch::async, play, cpus.front(), 0).get();
}

void require_memory(size_t heap_mib) {
  if (heap_mib > memory_mib())
    throw UsageError(
        fmt::format("this needs a heap of {} MiB, and the machine has {}", heap_mib, memory_mib()));
}

std::string current_date() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", std::gmtime(&now));
  return text.data();
}

}  // namespace jackdaw::bench
