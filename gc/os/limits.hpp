// What this process may use of the machine.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace jackdaw {

using CpuSet = std::array<cpu_set_t, 8>;  // 8,192 CPUs, the most that Linux is built for

struct Limits {
  static constexpr size_t none = SIZE_MAX;

  unsigned cpus = 1;  // the affinity mask or the cgroup quota rounded up, whichever is less
  size_t ram_bytes = none;
  size_t cgroup_bytes = none;   // the strictest of this cgroup and its ancestors
  size_t address_bytes = none;  // RLIMIT_AS

  bool strict_commit = false;  // the kernel promises no more memory than it has
  CpuSet affinity{};

  bool address_space_is_scarce() const { return address_bytes != none || strict_commit; }
  size_t memory_bytes() const { return std::min(ram_bytes, cgroup_bytes); }

  static Limits of_this_process();

  // Lowers `cpus` and `cgroup_bytes` by the v1 and v2 files under `root`/proc and `root`/sys.
  void apply_cgroups(const std::string& root);
};

}  // namespace jackdaw
