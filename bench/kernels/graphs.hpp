// Seeded inputs on the host: shuffles, and the graphs that searches are timed on.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace jackdaw::bench {

using Words = std::vector<uint32_t>;

// The numbers below `count` in an order that `seed` decides.
Words shuffled(size_t count, uint64_t seed);

struct HostGraph {
  std::string name;
  size_t vertices = 0;
  Words sources{}, targets{}, roots{};

  void add_edge(uint32_t from, uint32_t to) {
    sources.push_back(from);
    targets.push_back(to);
  }
  bool operator==(const HostGraph&) const = default;
};

inline constexpr std::array<std::string_view, 5> kGraphKinds = {"rmat", "grid", "chains", "tree", "heap"};

// About 2^scale vertices. The seed picks the degrees and proportions too.
HostGraph generate_graph(std::string_view kind, int scale, uint64_t seed);
// One of each kind for each scale, with the seeds from `first_seed` on.
std::vector<HostGraph> generate_graphs(const std::vector<int>& scales, uint64_t first_seed);
std::string graph_name(std::string_view kind, int scale);

}  // namespace jackdaw::bench
