// The ways to advance a traversal, and their names.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace jackdaw::gpu {

enum class Strategy : uint8_t {
  edge_list,          // a thread per edge
  reverse_edge_list,  // a thread per edge, grouped by target
  vertex_push,        // a frontier vertex claims its targets
  vertex_pull,        // an unclaimed vertex looks for a parent in the frontier
  warp_push,          // a virtual warp shares a frontier vertex's edges
  queue_driven,       // a persistent kernel, which sweeps nothing and can cover many levels
};

// Who adds a sweep's discoveries to the total.
enum class Counting : uint8_t { edge, thread, warp, block };

struct Variation {
  Strategy strategy = Strategy::queue_driven;
  Counting counting = Counting::warp;
  uint8_t width = 0;  // warp-push: lanes in a virtual warp
  uint8_t chunk = 0;  // warp-push: neighbouring vertices that it takes at a time

  bool operator==(const Variation&) const = default;
};

// The 32 variations of the five sweeps, and last the queue-driven kernel.
std::span<const Variation> all_variations();

// Such as "vertex-pull/block", "warp-push/8x32/warp" (width x chunk) or "queue-driven".
std::string to_string(Variation variation);
std::optional<Variation> parse_variation(std::string_view name);

}  // namespace jackdaw::gpu
