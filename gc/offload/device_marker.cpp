#include "gc/offload/device_marker.hpp"

#include <unordered_map>

#include "gc/offload/phase.hpp"
#include "gc/trace/chain_links.hpp"

namespace jackdaw {
namespace {

using kernels::Vertex;

std::vector<RegionIndex> regions_in_use(const RegionPool& pool) {
  std::vector<RegionIndex> regions;
  for (RegionIndex region = 0; region < pool.extent(); ++region)
    if (pool.kind(region) != RegionKind::free) regions.push_back(region);
  return regions;
}

gpu::TraversalOptions traversal_options(const Options& options) {
  return options.queue_size < tuning::queue_tasks ? gpu::TraversalOptions{options.queue_size}
                                                  : gpu::TraversalOptions{};
}

}  // namespace

DeviceMarker::DeviceMarker(Context& context, Replica& replica, double deadline_ms)
    : context_(context),
      replica_(replica),
      device_(replica.device()),
      deadline_ms_(deadline_ms),
      heap_(replica.mirror().view()),
      regions_(regions_in_use(context.space.regions)),
      regions_on_device_(device_, regions_),
      marking_(device_, heap_, traversal_options(context.options)) {}

// The levels after which a narrow frontier is taken for a chain.
uint32_t DeviceMarker::chain_patience() const {
  if (context_.options.chain_skip == Switch::off) return UINT32_MAX;
  return std::max(tuning::min_chain_levels, regions_.size() * region_bytes / tuning::bytes_per_chain_level);
}

void DeviceMarker::trace(std::span<const std::span<const jd_value>> roots) {
  const Phase phase(context_.pause, "mark");
  std::vector<Vertex> objects;
  for (const std::span<const jd_value> range : roots)
    for (const jd_value value : range)
      if (const Vertex object = heap_.vertex_of(value); object != kernels::no_vertex)
        objects.push_back(object);
  marking_.add_roots(objects);

  const uint32_t first_level = progress().level;
  const size_t narrow = device_.info().multiprocessors * tuning::narrow_frontier_per_multiprocessor;
  uint32_t levels_per_attempt = tuning::device_walk_steps;
  while (!marking_.done()) {
    const uint32_t to_wait = saturating_minus(chain_patience(), progress().level - first_level);
    if (context_.pause.elapsed_ms() > deadline_ms_) {
      device_.fail(gpu::Error::device_failure, "it was still marking when the CPU would have finished");
    } else if (to_wait == 0 && progress().frontier <= narrow) {
      if (skip_chains() * tuning::levels_per_splitter < levels_per_attempt)
        levels_per_attempt = std::min(levels_per_attempt, UINT32_MAX / 2) * 2;
      // The frontier may be wide now, but the stretches between splitters are still too deep to sweep.
      marking_.run_queue(levels_per_attempt);
    } else if (marking_.step(replica_.tree(), to_wait ? to_wait : UINT32_MAX) !=
               gpu::Strategy::queue_driven) {
      ++context_.pause.work.gpu_sweeps;
    }
  }
}

// The CPU looks ahead, since it follows a pointer five times as fast. It lacks the marks, so it takes objects
// for unmarked, asks the device about all of them at once, and looks again if it was wrong.
kernels::ChainLinks DeviceMarker::learn_links(std::span<const Vertex> frontier) {
  const Reservation& reservation = context_.space.reservation;
  std::vector<size_t> heads;
  for (const Vertex object : frontier) {
    if (object >= heap_.small_words || jd_header_is_large(reservation.base()[object])) continue;
    for (const jd_value value : slots_of(reservation.base() + object))
      if (heap_.vertex_of(value) < heap_.small_words) heads.push_back(heap_.vertex_of(value));
    if (heads.size() >= tuning::probe_heads) break;
  }

  std::unordered_map<Vertex, bool> marked{{kernels::no_vertex, true}};
  std::vector<Vertex> guessed;
  const auto known = [&](jd_value value) {
    const auto [entry, is_new] = marked.try_emplace(heap_.vertex_of(value), false);
    if (is_new) guessed.push_back(entry->first);
    return entry->second;
  };
  ChainShape shape = learn_chain(reservation, known, heads);
  for (unsigned round = 1; round < tuning::probe_rounds; ++round) {
    const std::vector<Mark> marks = marking_.marks_of(guessed);
    if (std::ranges::all_of(marks, std::logical_not())) break;
    for (size_t i = 0; i < marks.size(); ++i) marked[guessed[i]] = marks[i] != 0;
    guessed.clear();
    shape = learn_chain(reservation, known, heads);
  }

  static_assert(tuning::max_chain_links <= kernels::ChainLinks::most);
  kernels::ChainLinks links{};
  for (const ChainLink link : shape.links) {
    links.types[links.count] = link.type;
    links.slots[links.count++] = link.slot;
  }
  return links;
}

size_t DeviceMarker::skip_chains() {
  context_.pause.end_phase("mark");
  const Phase phase(context_.pause, "chains");
  const gpu::Buffer<Vertex> frontier = marking_.list_frontier();
  const kernels::ChainLinks links = learn_links(frontier.to_host());
  const size_t splitters = links.count == 0 ? 0 : marking_.skip_chains(links, frontier, regions_on_device_);
  context_.pause.work.chain_splitters += splitters;
  return splitters;
}

void DeviceMarker::fetch_marks() {
  const Phase phase(context_.pause, "fetch");
  const Space& space = context_.space;
  replica_.mirror().fetch(marks(), Marks::per_region / sizeof(uint32_t), regions_, context_.scheduler.pool,
                          [&](RegionIndex region, std::span<const uint32_t> fours) {
                            std::memcpy(space.marks.of_region(region), fours.data(), fours.size_bytes());
                          });

  std::vector<Vertex> large;
  space.large.for_each(
      [&](Word* object) { large.push_back(heap_.vertex_at(space.reservation.index_of(object))); });
  const std::vector<Mark> large_marks = marking_.marks_of(large);
  if (large_marks.empty()) return;
  size_t next = 0;
  space.large.for_each([&](Word* object) { space.marks.of(object) = large_marks[next++]; });
}

}  // namespace jackdaw
