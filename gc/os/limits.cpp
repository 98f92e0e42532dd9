#include "gc/os/limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "gc/base/arithmetic.hpp"
#include "gc/os/system_files.hpp"

namespace jackdaw {
namespace {

// Removes the text up to `end`, and that too.
std::string take_field(std::string& text, char end) {
  std::string field = text.substr(0, text.find(end));
  text.erase(0, field.size() + 1);
  return field;
}

// In a container the mount starts part of the way down the path, so the missing folders are simply passed
// over.
template <class Visit>
void for_each_ancestor(const std::string& mount, std::string path, Visit visit) {
  for (;; path.erase(path.rfind('/'))) {
    if (path != "/") visit(mount + path);
    if (path.find('/') == std::string::npos) return;
  }
}

}  // namespace

void Limits::apply_cgroups(const std::string& root) {
  const auto limit_cpus = [&](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0) cpus = std::min<size_t>(cpus, divide_up(quota, period));
  };
  const auto limit_memory = [&](const std::string& file) {
    if (const size_t bytes = LeadingNumbers(file).first) cgroup_bytes = std::min(cgroup_bytes, bytes);
  };

  const std::string mount = root + "/sys/fs/cgroup";
  for (std::string memberships = read_system_file(root + "/proc/self/cgroup"); !memberships.empty();) {
    take_field(memberships, ':');  // the hierarchy's number
    const std::string controllers = take_field(memberships, ':'), path = take_field(memberships, '\n');
    const auto has = [&](const char* name) {
      return (',' + controllers + ',').find(name) != std::string::npos;
    };
    if (controllers.empty())
      for_each_ancestor(mount, path, [&](const std::string& group) {
        const LeadingNumbers cpu(group + "/cpu.max");
        limit_cpus(cpu.first, cpu.second);
        limit_memory(group + "/memory.max");
        limit_memory(group + "/memory.high");
      });
    if (has(",cpu,"))
      for_each_ancestor(mount + "/cpu", path, [&](const std::string& group) {
        limit_cpus(LeadingNumbers(group + "/cpu.cfs_quota_us").first,
                   LeadingNumbers(group + "/cpu.cfs_period_us").first);
      });
    if (has(",memory,"))
      for_each_ancestor(mount + "/memory", path,
                        [&](const std::string& group) { limit_memory(group + "/memory.limit_in_bytes"); });
  }
}

Limits Limits::of_this_process() {
  Limits limits;
  if (sched_getaffinity(0, sizeof limits.affinity, limits.affinity.data()) == 0)
    limits.cpus = CPU_COUNT_S(sizeof limits.affinity, limits.affinity.data());
  limits.ram_bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  if (rlimit address{}; getrlimit(RLIMIT_AS, &address) == 0 && address.rlim_cur != RLIM_INFINITY)
    limits.address_bytes = address.rlim_cur;
  limits.strict_commit = LeadingNumbers("/proc/sys/vm/overcommit_memory").first == 2;
  limits.apply_cgroups("");
  return limits;
}

}  // namespace jackdaw
