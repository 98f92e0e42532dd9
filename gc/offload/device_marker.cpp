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

kernels::Marking::Worklists worklists(const Options& options, const gpu::DeviceInfo& device) {
  if (options.queue_size < tuning::queue_tasks) return {tuning::slots_per_lane * gpu::warp_size, 1};
  return {tuning::device_stack_objects, device.multiprocessors * tuning::packets_per_multiprocessor};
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
      marking_(device_, heap_, worklists(context.options, device_.info())) {}

// Says whether the turns ran out with most lanes idle.
bool DeviceMarker::run_depth_first(size_t turns) {
  const double ms_left = deadline_ms_ - context_.pause.elapsed_ms();
  turns = static_cast<size_t>(
      std::clamp<double>(ms_left * tuning::turns_per_ms, 1, std::min<size_t>(turns, UINT32_MAX)));
  const gpu::Progress before = progress();
  marking_.run_depth_first(turns);
  const size_t narrow = device_.info().multiprocessors * tuning::narrow_frontier_per_multiprocessor;
  return progress().frontier > progress().spilled - before.spilled && progress().frontier <= narrow &&
         progress().claimed - before.claimed <= turns * narrow;
}

void DeviceMarker::trace(std::span<const std::span<const jd_value>> roots) {
  const Phase phase(context_.pause, PausePhase::mark);
  std::vector<Vertex> objects;
  for (const std::span<const jd_value> range : roots)
    for (const jd_value value : range)
      if (const Vertex object = heap_.vertex_of(value); object != kernels::no_vertex)
        objects.push_back(object);
  marking_.add_roots(gpu::Buffer<Vertex>(device_, objects));

  const size_t patience =
      std::max(tuning::min_chain_turns, regions_.size() * region_bytes / tuning::bytes_per_chain_turn);
  bool stuck = false;
  for (size_t turns = patience; !marking_.done();) {
    if (context_.pause.elapsed_ms() > deadline_ms_) {
      device_.fail(gpu::Error::device_failure, "it was still marking when the CPU would have finished");
    } else if (!stuck && marking_.try_sweep(replica_.tree())) {
      ++context_.pause.work.gpu_sweeps;
    } else {
      // Each attempt that gains little makes the next wait twice as long.
      if (stuck)
        turns = std::max(skip_chains() * tuning::turns_per_splitter < turns ? 2 * turns : turns,
                         patience + tuning::device_walk_steps);
      stuck = run_depth_first(turns);
    }
  }
}

// The CPU looks ahead, since it follows a pointer ten times as fast. It lacks the marks, so it takes objects
// for unmarked, asks the device about all of them at once, and looks again if it was wrong.
kernels::ChainLinks DeviceMarker::learn_links(std::span<const Vertex> frontier) {
  const Reservation& reservation = context_.space.reservation;
  std::vector<size_t> heads;
  for (const Vertex object : frontier) {
    if (object >= heap_.small_words || jd_header_is_large(reservation.base()[object])) continue;
    for (const jd_value value : reservation.traced_slots(reservation.base() + object))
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
    const std::vector<uint8_t> marks = marking_.are_marked(guessed);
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
  if (context_.options.chain_skip == Switch::off) return 0;
  context_.pause.end_phase(PausePhase::mark);
  const Phase phase(context_.pause, PausePhase::chains);
  const gpu::Buffer<Vertex> frontier = marking_.list_frontier();
  const kernels::ChainLinks links = learn_links(frontier.to_host());
  if (links.count == 0) return 0;
  const size_t before = progress().claimed;
  marking_.add_roots(kernels::find_splitters(device_, heap_, links, frontier, regions_on_device_));
  const size_t splitters = progress().claimed - before;
  context_.pause.work.chain_splitters += splitters;
  return splitters;
}

}  // namespace jackdaw
