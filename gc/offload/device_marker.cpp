#include "gc/offload/device_marker.hpp"

#include <unordered_map>

namespace jackdaw {
namespace {

using kernels::Vertex;

std::vector<RegionIndex> regions_in_use(std::span<const RegionKind> kinds) {
  std::vector<RegionIndex> regions;
  for (RegionIndex region = 0; region < kinds.size(); ++region)
    if (kinds[region] != RegionKind::free) regions.push_back(region);
  return regions;
}

kernels::Marking::Worklists worklists(const Options& options, const gpu::DeviceInfo& device) {
  if (options.queue_size < tuning::queue_tasks) return {tuning::slots_per_lane * gpu::warp_size, 1};
  return {tuning::device_stack_objects, device.multiprocessors * tuning::packets_per_multiprocessor};
}

}  // namespace

DeviceMarker::DeviceMarker(const Options& options, const Reservation& reservation,
                           std::span<const RegionKind> kinds, Replica& replica, jd_work& work)
    : options_(options),
      reservation_(reservation),
      replica_(replica),
      device_(replica.device()),
      work_(work),
      heap_(replica.mirror().view()),
      regions_(regions_in_use(kinds)),
      regions_on_device_(device_, regions_),
      marking_(device_, heap_, worklists(options, device_.info())),
      first_turns_(
          std::max(tuning::min_chain_turns, regions_.size() * region_bytes / tuning::bytes_per_chain_turn)) {}

void DeviceMarker::add_roots(std::span<const std::span<const jd_value>> roots) {
  std::vector<Vertex> objects;
  for (const std::span<const jd_value> range : roots)
    for (const jd_value value : range)
      if (const Vertex object = heap_.vertex_of(value); object != kernels::no_vertex)
        objects.push_back(object);
  marking_.add_roots(gpu::Buffer<Vertex>(device_, objects));
  turns_ = first_turns_;
  stuck_ = false;
}

// It is stuck if the turns ran out with most lanes idle.
void DeviceMarker::advance(double most_ms) {
  if (!stuck_ && marking_.try_sweep(replica_.tree())) {
    ++work_.gpu_sweeps;
    return;
  }
  const auto turns =
      static_cast<size_t>(std::clamp(most_ms * tuning::turns_per_ms, 1.0, static_cast<double>(turns_)));
  const gpu::Progress before = progress();
  marking_.run_depth_first(turns);
  const size_t narrow = device_.info().multiprocessors * tuning::narrow_frontier_per_multiprocessor;
  stuck_ = progress().frontier > progress().spilled - before.spilled && progress().frontier <= narrow &&
           progress().claimed - before.claimed <= turns * narrow;
}

ChainShape DeviceMarker::look_ahead(Known known, std::span<const Vertex> frontier) const {
  std::vector<size_t> heads;
  for (const Vertex object : frontier) {
    if (object >= heap_.small_words || jd_header_is_large(header_of(reservation_.base() + object))) continue;
    for (const jd_value& slot : reservation_.traced_slots(reservation_.base() + object))
      if (const Vertex head = heap_.vertex_of(load_acquire(slot)); head < heap_.small_words)
        heads.push_back(head);
    if (heads.size() >= tuning::probe_heads) break;
  }
  return learn_chain(reservation_, known, heads, kernels::ChainLinks::most);
}

// The CPU looks ahead, since it follows a pointer ten times as fast. It lacks the marks, so it takes objects
// for unmarked, asks the device about all of them at once, and looks again if it was wrong.
kernels::ChainLinks DeviceMarker::learn_links(std::span<const Vertex> frontier, LookAhead look) {
  std::unordered_map<Vertex, bool> marked{{kernels::no_vertex, true}};
  std::vector<Vertex> guessed;
  const auto known = [&](jd_value value) {
    const auto [entry, is_new] = marked.try_emplace(heap_.vertex_of(value), false);
    if (is_new) guessed.push_back(entry->first);
    return entry->second;
  };
  ChainShape shape = look(known, frontier);
  for (unsigned round = 1; round < tuning::probe_rounds; ++round) {
    const std::vector<uint8_t> marks = marking_.are_marked(guessed);
    if (std::ranges::all_of(marks, std::logical_not())) break;
    for (size_t i = 0; i < marks.size(); ++i) marked[guessed[i]] = marks[i] != 0;
    guessed.clear();
    shape = look(known, frontier);
  }

  kernels::ChainLinks links{};
  links.is_mixed = shape.is_mixed;
  for (const ChainLink link : shape.links) {
    links.types[links.count] = link.type;
    links.slots[links.count++] = link.slot;
  }
  return links;
}

size_t DeviceMarker::add_splitters(LookAhead look) {
  if (options_.chain_skip == Switch::off) return 0;
  const gpu::Buffer<Vertex> frontier = marking_.list_frontier();
  const kernels::ChainLinks links = learn_links(frontier.to_host(), look);
  if (links.count == 0) return 0;
  const size_t before = progress().claimed;
  marking_.add_roots(kernels::find_splitters(device_, heap_, links, frontier, regions_on_device_));
  return progress().claimed - before;
}

// Each attempt that gains little makes the next wait twice as long.
void DeviceMarker::skip_chains(LookAhead look) {
  const size_t splitters = add_splitters(look);
  work_.chain_splitters += splitters;
  turns_ = std::clamp<size_t>(splitters * tuning::turns_per_splitter < turns_ ? 2 * turns_ : turns_,
                              first_turns_ + tuning::device_walk_steps, UINT32_MAX);
}

}  // namespace jackdaw
