#include "gc/offload/device_collection.hpp"

#include <numeric>

#include "gc/error.hpp"
#include "gc/full/cpu_marker.hpp"
#include "gc/offload/cross_check.hpp"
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

void DeviceCollection::clear_marks() {
  const Space& space = context_.space;
  const std::span regions = marker_->regions_on_host();
  context_.for_each(Activity::marking, regions.size(), 16 * tuning::regions_per_helper,
                    [&](size_t i) { space.marks.clear(regions[i]); });
  space.large.for_each([&](const Word* object) { space.marks.of(object) = 0; });
}

void DeviceCollection::check_mirror() {
  if (!context_.options.verifies()) return;
  const std::string fault = find_mirror_fault(context_, mirror_, marker_->regions_on_host());
  if (!fault.empty())
    fatal("verify, on the device: the mirror differs from %s. Write to an object only with jd_store",
          fault.c_str());
}

// Leaves the CPU's marks.
void DeviceCollection::check_marks(std::span<const Slots> roots) {
  const Phase phase(context_.pause, "verify");
  const Digest devices = digest_marks(context_);
  clear_marks();
  CpuMarker(context_).mark(roots);
  check_mirror();
  expect(digest_marks(context_) == devices, "marks");
}

bool DeviceCollection::mark(std::span<const Slots> roots) {
  {
    const Phase phase(context_.pause, "send");
    replica_.send_all(context_.scheduler.pool);
    device_.wait();
  }
  marker_.emplace(context_, replica_, deadline_ms_);
  marker_->trace(std::vector<std::span<const jd_value>>(roots.begin(), roots.end()));
  if (!device_.ok()) return false;
  context_.pause.work.gpu_spills += marker_->progress().spilled;

  marker_->fetch_marks();
  if (!device_.ok()) {
    clear_marks();
    return false;
  }
  if (checked_)
    check_marks(roots);
  else
    context_.pause.work.traced_objects += marker_->progress().claimed;
  marked_ = !disagreed_;
  return true;
}

// Marking these again costs less than sending the marks, which are a sixteenth of the heap.
void DeviceCollection::catch_up(std::span<const jd_value> late_roots) {
  if (late_roots.empty() || !device_.ok()) return;
  marker_->trace({&late_roots, 1});
  if (!checked_) return;
  const Phase phase(context_.pause, "verify");
  check_mirror();  // rank_regions shows whether the marks agree
}

bool DeviceCollection::take_census(std::span<jd_census_row> rows) {
  const Phase phase(context_.pause, "walk");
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
  if (!device_.ok()) return false;
  for (size_t type = 0; type < totals.size(); ++type) {
    rows[type].objects += totals[type].objects;
    rows[type].bytes += totals[type].words * word_bytes;
  }
  return true;
}

bool DeviceCollection::rank_regions(Plan& plan) {
  const Phase phase(context_.pause, "plan");
  const size_t regions = context_.space.regions.extent();
  blocks_ = gpu::Buffer<PlanBlock>(device_, mirror_.view().small_words / plan_block_words);
  live_words_ = gpu::Buffer<uint32_t>::zeroed(device_, regions);
  const gpu::Buffer<uint32_t> densest_first(device_, regions);
  if (!device_.ok()) return false;
  kernels::index_regions(device_, marked_heap(), marker_->regions(), blocks_, live_words_);
  kernels::sort_regions(device_, live_words_, densest_first);
  plan.live_words = live_words_.to_host();
  plan.densest_first = densest_first.to_host();

  if (checked_ && device_.ok()) {
    const std::vector<uint32_t> words = plan.live_words, order = plan.densest_first;
    plan.count_live_words();
    plan.sort_regions();
    expect(words == plan.live_words, "counts of live words");
    expect(order == plan.densest_first, "order of regions");
  }
  return device_.ok();
}

bool DeviceCollection::index_sources(Plan& plan) {
  const Phase phase(context_.pause, "plan");
  mirror_.fetch(blocks_.span(), region_plan_blocks, plan.sources, context_.scheduler.pool,
                [&](RegionIndex source, std::span<const PlanBlock> blocks) {
                  std::ranges::copy(blocks, plan.blocks_of(source).begin());
                });
  if (checked_ && device_.ok()) {
    const Digest devices = digest_index(context_, plan);
    plan.index_sources();
    expect(digest_index(context_, plan) == devices, "new addresses");
  }
  return device_.ok();
}

void DeviceCollection::fetch_offsets(gpu::Span<uint16_t> offsets, SlotList& list) {
  std::vector<uint32_t> rows(offsets.size() / row_offsets);
  std::iota(rows.begin(), rows.end(), 0);
  if (list.offsets.size() < offsets.size()) list.offsets.resize(offsets.size());
  mirror_.fetch(offsets, row_offsets, rows, context_.scheduler.pool,
                [&](uint32_t row, std::span<const uint16_t> some) {
                  std::ranges::copy(some, list.offsets.data() + row * row_offsets);
                });
}

bool DeviceCollection::list_slots(Plan& plan, std::span<const Slots> large_slots) {
  if (plan.sources.empty() || !device_.ok()) return false;
  const Phase phase(context_.pause, "plan");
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
  const gpu::Buffer<uint32_t> sources(device_, plan.sources);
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
  if (!device_.ok()) {
    list.areas.clear();
    return false;
  }

  // Nothing waits for this: it runs while the CPU compacts.
  kernels::move_survivors(device_, compaction, sources, live_words_);
  moved_ = true;
  return true;
}

}  // namespace jackdaw
