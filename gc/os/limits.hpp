// What this process may use of the machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace jackdaw {

struct Limits {
  static constexpr size_t none = SIZE_MAX;

  unsigned cpus = 1;  // the affinity mask or the cgroup quota rounded up, whichever is less
  size_t ram_bytes = none;
  size_t cgroup_bytes = none;   // the strictest of this cgroup and its ancestors
  size_t address_bytes = none;  // RLIMIT_AS

  static Limits of_this_process();

  // Lowers `cpus` and `cgroup_bytes` by the v1 and v2 files under `root`/proc and `root`/sys.
  void apply_cgroups(const std::string& root);
};

}  // namespace jackdaw
