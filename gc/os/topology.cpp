#include "gc/os/topology.hpp"

#include <hwloc.h>
#include <numa.h>
#include <numaif.h>
#include <sched.h>

#include <algorithm>
#include <memory>

namespace jackdaw {

Topology Topology::discover(const char* synthetic) noexcept try {
  Topology result;
  hwloc_topology_t machine = nullptr;
  if (hwloc_topology_init(&machine) != 0) return result;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(machine, hwloc_topology_destroy);
  // Without this flag hwloc moves the calling thread to each CPU in turn.
  hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (synthetic && hwloc_topology_set_synthetic(machine, synthetic) != 0) return result;
  if (hwloc_topology_load(machine) != 0) return result;

  for (hwloc_obj_t cpu = nullptr; (cpu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, cpu));) {
    const hwloc_obj* cache = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_L3CACHE, cpu);
    result.places_.resize(std::max<size_t>(result.places_.size(), cpu->os_index + 1));
    result.places_[cpu->os_index] = {.node = static_cast<uint16_t>(hwloc_bitmap_first(cpu->nodeset)),
                                     .cache = static_cast<uint16_t>(cache ? cache->logical_index : 0)};
  }
  return result;
} catch (const std::bad_alloc&) {
  return {};
}

Place Topology::here() const { return place_of(sched_getcpu()); }

std::vector<unsigned> memory_nodes() {
  std::vector<unsigned> nodes;
  if (numa_available() >= 0)  // the rest of libnuma is undefined otherwise
    for (int node = 0; node <= numa_max_node(); ++node)
      if (numa_bitmask_isbitset(numa_all_nodes_ptr, node)) nodes.push_back(node);
  if (nodes.empty()) nodes.push_back(0);
  return nodes;
}

unsigned current_node() {
  unsigned node = 0;
  getcpu(nullptr, &node);
  return node;
}

void prefer_node(void* start, size_t bytes, unsigned node) {
  bitmask* nodes = numa_bitmask_setbit(numa_allocate_nodemask(), node);
  mbind(start, bytes, MPOL_PREFERRED, nodes->maskp, nodes->size + 1, 0);
  numa_bitmask_free(nodes);
}

}  // namespace jackdaw
