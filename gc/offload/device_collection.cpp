#include "gc/offload/device_collection.hpp"

#include <numeric>
#include <unordered_set>

#include "gc/base/error.hpp"
#include "gc/offload/cross_check.hpp"
#include "gc/offload/kernels/compaction.hpp"
#include "gc/offload/kernels/object_lists.hpp"
#include "gc/offload/phase.hpp"

namespace jackdaw {
namespace {

// The slot list comes back in rows of this many offsets.
constexpr size_t row_offsets = 4096;

}  // namespace

DeviceCollection::DeviceCollection(Context& context, Replica& replica, Checks checks, double deadline_ms)
    : context_(context),
      replica_(replica),
      device_(replica.device()),
      mirror_(replica.mirror()),
      checked_(checks == Checks::on),
      deadline_ms_(deadline_ms) {}

void DeviceCollection::expect(bool same, const char* what) {
  if (same || !device_.ok()) return;
  const std::string message = std::string("its ") + what + " differed from the CPU's";
  if (context_.options.verifies()) fatal("verify, on the device: %s", message.c_str());
  device_.fail(gpu::Error::device_failure, message);
  disagreed_ = true;
}

// The CPU needs all the marks to go on after a failure. If some never came, nothing has been revived or moved
// yet, so the roots still give them.
bool DeviceCollection::ok_or_fall_back() {
  if (device_.ok()) return true;
  if (!fetched_) return false;
  if (fetched_->has_all()) {
    fetched_->add_lengths();
    return false;
  }
  fetched_->replace_with_cpus(roots_);
  const Space& space = context_.space;
  if (large_are_swept_) space.large.for_each([&](const Word* object) { space.marks.of(object) = 0; });
  marked_ = false;
  return false;
}

void DeviceCollection::check_mirror() {
  if (!context_.options.verifies()) return;
  const std::string fault = find_mirror_fault(context_, replica_, marker_->regions_on_host());
  if (!fault.empty())
    fatal("verify, on the device: the mirror differs from %s. Write to an object only with jd_store",
          fault.c_str());
}

// Leaves the CPU's marks.
void DeviceCollection::check_marks() {
  const Phase phase(context_.pause, PausePhase::verify);
  fetched_->add_lengths();
  const Digest devices = digest_marks(context_);
  fetched_->replace_with_cpus(roots_);
  check_mirror();
  expect(digest_marks(context_) == devices, "marks");
}

void DeviceCollection::trace(std::span<const std::span<const jd_value>> roots) {
  PauseRecord& pause = context_.pause;
  const Phase phase(pause, PausePhase::mark);
  for (marker_->add_roots(roots); !marker_->done();) {
    if (pause.elapsed_ms() > deadline_ms_)
      return device_.fail(gpu::Error::device_failure,
                          "it was still marking when the CPU would have finished");
    if (marker_->is_stuck()) {
      pause.end_phase(PausePhase::mark);
      const Phase skipping(
          pause, context_.options.chain_skip == Switch::off ? PausePhase::mark : PausePhase::chains);
      marker_->skip_chains([&](DeviceMarker::Known known, std::span<const kernels::Vertex> frontier) {
        return marker_->look_ahead(known, frontier);
      });
    }
    marker_->advance(deadline_ms_ - pause.elapsed_ms());
  }
}

bool DeviceCollection::mark(std::span<const Slots> roots) {
  {
    const Phase phase(context_.pause, PausePhase::send);
    replica_.send_all(context_.scheduler.pool);
    mirror_.update_layouts();
    device_.wait();
  }
  marker_.emplace(context_.options, context_.space.reservation, context_.space.regions.kinds(), replica_,
                  context_.pause.work);
  trace(std::vector<std::span<const jd_value>>(roots.begin(), roots.end()));
  if (!device_.ok()) return false;
  context_.pause.work.gpu_spills += marker_->progress().spilled;

  roots_.assign(roots.begin(), roots.end());
  fetched_.emplace(context_, replica_, *marker_);
  {
    const Phase phase(context_.pause, PausePhase::fetch);
    fetched_->fetch_large();
    const RegionPool& regions = context_.space.regions;
    fetched_->fetch_if(
        [&](RegionIndex region) { return checked_ || regions.kind(region) == RegionKind::pinned; });
  }
  if (!ok_or_fall_back()) return true;
  if (checked_)
    check_marks();
  else
    context_.pause.work.traced_objects += marker_->progress().claimed;
  marked_ = !disagreed_;
  return true;
}

void DeviceCollection::fetch_all_marks() {
  if (!fetched_) return;
  const Phase phase(context_.pause, PausePhase::fetch);
  fetched_->fetch_if([](RegionIndex) { return true; });
  ok_or_fall_back();
}

void DeviceCollection::fetch_marks_around(std::span<const jd_value> references) {
  if (!fetched_ || references.empty()) return;
  std::unordered_set<RegionIndex> regions;
  const Reservation& reservation = context_.space.reservation;
  for (const jd_value reference : references)
    regions.insert(reservation.region_of(reservation.object_of(reference)));
  fetched_->fetch_if([&](RegionIndex region) { return regions.contains(region); });
  ok_or_fall_back();
}

// Marking these again costs less than sending the marks back.
void DeviceCollection::catch_up(std::span<const jd_value> late_roots) {
  if (late_roots.empty() || !device_.ok()) return;
  trace({&late_roots, 1});
  if (!checked_) return;
  const Phase phase(context_.pause, PausePhase::verify);
  check_mirror();  // rank_regions shows whether the marks agree
}

bool DeviceCollection::take_census(std::span<jd_census_row> rows) {
  const Phase phase(context_.pause, PausePhase::walk);
  const auto on_device = gpu::Buffer<kernels::TypeTotal>::zeroed(device_, rows.size());
  kernels::count_types(device_, marked_heap(), marker_->regions(), on_device);
  const std::vector<kernels::TypeTotal> totals = on_device.to_host();
  if (checked_ && device_.ok()) {
    std::vector<kernels::TypeTotal> own(rows.size());
    for (const RegionIndex region : marker_->regions_on_host())
      context_.space.marks.for_each_object(region, [&](const Word* object) {
        ++own[jd_header_type(*object)].objects;
        own[jd_header_type(*object)].words += object_words(object);
      });
    expect(totals == own, "census");
  }
  if (!ok_or_fall_back()) return false;
  for (size_t type = 0; type < totals.size(); ++type) {
    rows[type].objects += totals[type].objects;
    rows[type].bytes += totals[type].words * word_bytes;
  }
  return true;
}

bool DeviceCollection::rank_regions(Plan& plan) {
  const Phase phase(context_.pause, PausePhase::plan);
  const size_t regions = context_.space.regions.extent();
  large_are_swept_ = true;
  live_words_ = gpu::Buffer<uint32_t>::zeroed(device_, regions);
  const gpu::Buffer<uint32_t> densest_first(device_, regions);
  kernels::count_live_words(device_, marked_heap(), marker_->regions(), live_words_);
  kernels::sort_regions(device_, live_words_, densest_first);
  const std::vector<uint32_t> words = live_words_.to_host(), order = densest_first.to_host();
  plan.live_words.assign(words.begin(), words.end());
  plan.densest_first.assign(order.begin(), order.end());

  if (checked_ && device_.ok()) {
    plan.count_live_words();
    plan.sort_regions();
    expect(std::ranges::equal(words, plan.live_words), "counts of live words");
    expect(std::ranges::equal(order, plan.densest_first), "order of regions");
  }
  return ok_or_fall_back();
}

bool DeviceCollection::index_sources(Plan& plan) {
  const Phase phase(context_.pause, PausePhase::plan);
  if (!ok_or_fall_back()) return false;
  // The compactor moves the sources' objects, and ages the young ones that stay.
  const Generation* generations = context_.space.reservation.generations();
  fetched_->fetch_if([&](RegionIndex region) {
    return plan.move(region).moves ||
           (generations[region] != Generation::old && plan.live_words[region] != 0);
  });
  if (plan.sources.empty()) return ok_or_fall_back();

  blocks_ = gpu::Buffer<PlanBlock>(device_, mirror_.view().small_words / plan_block_words);
  sources_ = gpu::Buffer<uint32_t>(device_, plan.sources);
  kernels::index_regions(device_, marked_heap(), sources_, blocks_);
  transfers().fetch(blocks_.span(), region_plan_blocks, plan.sources,
                    [&](RegionIndex source, std::span<const PlanBlock> blocks) {
                      std::ranges::copy(blocks, plan.blocks_of(source).begin());
                    });
  if (checked_ && device_.ok()) {
    const Digest devices = digest_index(context_, plan);
    plan.index_sources();
    expect(digest_index(context_, plan) == devices, "new addresses");
  }
  return ok_or_fall_back();
}

void DeviceCollection::fetch_offsets(gpu::Span<uint16_t> offsets, SlotList& list) {
  std::vector<uint32_t> rows(offsets.size() / row_offsets);
  std::iota(rows.begin(), rows.end(), 0);
  if (list.offsets.size() < offsets.size()) list.offsets.resize(offsets.size());
  transfers().fetch(offsets, row_offsets, rows, [&](uint32_t row, std::span<const uint16_t> some) {
    std::ranges::copy(some, list.offsets.data() + row * row_offsets);
  });
}

bool DeviceCollection::list_slots(Plan& plan, std::span<const Slots> large_slots) {
  if (!ok_or_fall_back()) return false;
  const Phase phase(context_.pause, PausePhase::plan);
  // The compactor need not visit a region whose marks never came, beyond its listed slots.
  const auto unfetched =
      std::ranges::partition(plan.staying, [&](RegionIndex region) { return fetched_->has(region); });
  if (!plan.sources.empty()) list_and_move(plan, large_slots);
  if (!ok_or_fall_back()) {
    plan.to_update.areas.clear();
    return false;
  }
  plan.staying.erase(unfetched.begin(), unfetched.end());
  return true;
}

void DeviceCollection::list_and_move(Plan& plan, std::span<const Slots> large_slots) {
  const Reservation& reservation = context_.space.reservation;
  mirror_.grow_to(replica_.stale()->measure());  // for the destinations

  SlotList& list = plan.to_update;
  const kernels::MarkedHeap marked = marked_heap();
  std::vector<kernels::Area> areas;
  for (const RegionIndex region : plan.staying) {
    list.areas.emplace_back(reservation.region(region).top, region_words);
    areas.push_back({region * region_words, 0});
  }
  for (const Slots slots : large_slots)
    for (size_t first = 0; first < slots.size(); first += region_words) {
      const Slots part = list.areas.emplace_back(&slots[first], std::min(region_words, slots.size() - first));
      areas.push_back({marked.heap.vertex_at(reservation.index_of(part.data())), part.size()});
    }

  const gpu::Buffer<kernels::Area> areas_on_device(device_, areas);
  const gpu::Buffer<Move> moves(device_, plan.moves());
  const gpu::Buffer<uint64_t> starts(device_, areas.size() + 1);
  const kernels::Compaction compaction{marked, moves, blocks_};
  kernels::count_slots(device_, compaction, areas_on_device, starts);
  list.starts = starts.to_host();
  if (device_.ok()) {
    const gpu::Buffer<uint16_t> offsets(device_, round_up(list.starts.back(), row_offsets));
    kernels::list_slots(device_, compaction, areas_on_device, starts, offsets);
    fetch_offsets(offsets, list);
  }
  if (checked_ && device_.ok()) expect(lists_the_right_slots(context_, plan), "slots to update");

  // Nothing waits for this: it runs while the CPU compacts.
  kernels::move_survivors(device_, compaction, sources_, live_words_);
  moved_ = device_.ok();
}

}  // namespace jackdaw
