// Which CPUs are close to each other, and which memory is close to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace jackdaw {

// Where a thread runs.
struct Place {
  uint16_t node = 0;   // NUMA node
  uint16_t cache = 0;  // last-level cache, numbered across the machine
};

enum class Distance { same_cache, same_node, remote };

constexpr Distance distance(Place a, Place b) {
  if (a.node != b.node) return Distance::remote;
  return a.cache == b.cache ? Distance::same_cache : Distance::same_node;
}

class Topology {
 public:
  // One node and one cache.
  Topology() = default;

  // Reads the files under `root`/sys, one for each CPU.
  static Topology discover(const std::string& root = "") noexcept;

  size_t cpus() const { return places_.size(); }
  Place place_of(size_t cpu) const { return cpu < places_.size() ? places_[cpu] : Place{}; }
  Place here() const;

 private:
  std::vector<Place> places_;
};

// The NUMA nodes whose memory this process may use: at least one.
std::vector<unsigned> memory_nodes();
unsigned current_node();

// Has the untouched pages of a range come from `node` while it has room.
void prefer_node(void* start, size_t bytes, unsigned node);

}  // namespace jackdaw
