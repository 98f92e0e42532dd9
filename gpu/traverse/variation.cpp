// Lists the variations, and names them.
#include <jackdaw/gpu/traverse/variation.hpp>

#include <array>

namespace jackdaw::gpu {
namespace {

constexpr auto variations = [] {
  std::array<Variation, 33> all{};
  size_t count = 0;
  for (const Strategy strategy :
       {Strategy::edge_list, Strategy::reverse_edge_list, Strategy::vertex_push, Strategy::vertex_pull}) {
    for (const Counting counting : {Counting::edge, Counting::thread, Counting::warp, Counting::block}) {
      all[count++] = {strategy, counting};
    }
  }
  for (const uint8_t width : {1, 4, 8, 32}) {
    for (const uint8_t chunk : {4, 32}) {
      for (const Counting counting : {Counting::warp, Counting::block}) {
        all[count++] = {Strategy::warp_push, counting, width, chunk};
      }
    }
  }
  all[count] = {Strategy::queue_driven};
  return all;
}();

}  // namespace

std::span<const Variation> all_variations() { return variations; }

std::string to_string(Variation variation) {
  constexpr std::array strategies = {"edge-list",   "reverse-edge-list", "vertex-push",
                                     "vertex-pull", "warp-push",         "queue-driven"};
  constexpr std::array countings = {"/edge", "/thread", "/warp", "/block"};
  std::string name = strategies[static_cast<size_t>(variation.strategy)];
  if (variation.strategy == Strategy::warp_push) {
    name += '/' + std::to_string(variation.width) + 'x' + std::to_string(variation.chunk);
  }
  if (variation.strategy != Strategy::queue_driven)
    name += countings[static_cast<size_t>(variation.counting)];
  return name;
}

std::optional<Variation> parse_variation(std::string_view name) {
  for (const Variation variation : variations) {
    if (to_string(variation) == name) return variation;
  }
  return std::nullopt;
}

}  // namespace jackdaw::gpu
