#include "gc/os/topology.hpp"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "gc/os/system_files.hpp"

namespace jackdaw {
namespace {

constexpr unsigned most_nodes = 1024;  // that Linux is built for
using NodeMask = std::array<uint64_t, most_nodes / 64>;
constexpr size_t mask_length = most_nodes + 1;  // the system calls leave out the last bit

// The numbers in a file like "0-3,8".
std::vector<unsigned> read_list(const std::string& path) {
  std::string text = read_system_file(path);
  std::vector<unsigned> numbers;
  for (char* rest = text.data(); std::isdigit(*rest & 0xff); rest += *rest == ',') {
    const unsigned first = std::strtoul(rest, &rest, 10);
    const unsigned last = *rest == '-' ? std::strtoul(rest + 1, &rest, 10) : first;
    for (unsigned number = first; number <= last; ++number) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

// A cache is numbered by its first CPU. Linux lists two caches of level 1 and one of level 2 before it.
Topology Topology::discover(const std::string& root) noexcept try {
  const std::string system = root + "/sys/devices/system/";
  const std::vector<unsigned> cpus = read_list(system + "cpu/online");
  Topology result;
  result.places_.resize(cpus.empty() ? 0 : cpus.back() + 1);
  for (const unsigned cpu : cpus)
    result.places_[cpu].cache =
        LeadingNumbers(system + "cpu/cpu" + std::to_string(cpu) + "/cache/index3/shared_cpu_list").first;
  for (const unsigned node : read_list(system + "node/online"))
    for (const unsigned cpu : read_list(system + "node/node" + std::to_string(node) + "/cpulist"))
      if (cpu < result.cpus()) result.places_[cpu].node = node;
  return result;
} catch (const std::bad_alloc&) {
  return {};
}

Place Topology::here() const { return place_of(sched_getcpu()); }

std::vector<unsigned> memory_nodes() {
  NodeMask allowed{};
  syscall(SYS_get_mempolicy, nullptr, allowed.data(), mask_length, nullptr, size_t{MPOL_F_MEMS_ALLOWED});
  std::vector<unsigned> nodes;
  for (unsigned node = 0; node < most_nodes; ++node)
    if (allowed[node / 64] >> node % 64 & 1) nodes.push_back(node);
  if (nodes.empty()) nodes.push_back(0);
  return nodes;
}

unsigned current_node() {
  unsigned node = 0;
  getcpu(nullptr, &node);
  return node;
}

void prefer_node(void* start, size_t bytes, unsigned node) {
  NodeMask mask{};
  mask.at(node / 64) = uint64_t{1} << node % 64;
  syscall(SYS_mbind, start, bytes, size_t{MPOL_PREFERRED}, mask.data(), mask_length, size_t{0});
}

}  // namespace jackdaw
