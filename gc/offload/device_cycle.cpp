#include "gc/offload/device_cycle.hpp"

#include <numeric>

#include "gc/base/error.hpp"
#include "gc/offload/kernels/sweeping.hpp"

namespace jackdaw {

DeviceCycle::DeviceCycle(const Options& options, const Space& space, Replica& replica,
                         std::shared_ptr<DeviceJob> job, const WordList& roots)
    : options_(options),
      space_(space),
      replica_(replica),
      device_(replica.device()),
      job_(std::move(job)),
      roots_(roots.first()),
      extent_(replica.stale()->measure()),
      log_end_(replica.stale()->log().end()),
      kinds_(space.snapshot.kinds(), space.snapshot.kinds() + space.snapshot.region_count()) {
  replica.captured().take(space, *replica.stale());
  if (options.verifies()) expected_.emplace(space, roots);
}

void DeviceCycle::send_snapshot() {
  Mirror& mirror = replica_.mirror();
  mirror.grow_to(extent_);
  mirror.update_layouts();
  replica_.send_log(log_end_);
  replica_.captured().send(replica_.link(), space_.reservation, mirror.view());
}

// The look ahead runs in the heap as it is now, so like any marker it enters only objects of the snapshot.
void DeviceCycle::mark(DeviceMarker& marker) {
  std::vector<jd_value> roots;
  const auto read_chunk = [&] {
    roots.insert(roots.end(), roots_->words().begin(), roots_->words().end());
    roots_ = roots_->next();
  };
  while (roots_)
    if (!job_->while_pending(read_chunk)) return;
  marker.add_roots(std::array{std::span<const jd_value>(roots)});

  const auto look_ahead = [&](DeviceMarker::Known known, std::span<const kernels::Vertex> frontier) {
    const auto known_or_new = [&](jd_value value) {
      const size_t word = space_.reservation.word_of(value);
      return !space_.snapshot.covers(word) || is_black(load_relaxed(space_.marks.data()[word / 2])) ||
             known(value);
    };
    ChainShape shape;
    job_->while_pending([&] { shape = marker.look_ahead(known_or_new, frontier); });
    return shape;
  };
  while (goes_on() && !marker.done()) {
    if (marker.is_stuck()) marker.skip_chains(look_ahead);
    marker.advance(tuning::longest_cycle_launch_ms);
  }
}

void DeviceCycle::fetch_regions(const DeviceMarker& marker, DeviceResult& result) {
  const kernels::MarkedHeap marked = marker.marked();
  const auto summaries = gpu::Buffer<RegionSummary>::zeroed(device_, kinds_.size());
  const gpu::Buffer<uint32_t> holes(device_, kinds_.size() * region_words / 32);
  const gpu::Buffer<uint32_t> order(device_, marker.regions().size());
  kernels::sweep_regions(device_, marked, marker.regions(), summaries, holes);
  kernels::sort_emptiest_first(device_, marker.regions(), summaries, order);
  result.summaries = summaries.to_host();
  result.emptiest_first = order.to_host();
  std::vector<RegionIndex> sorted = result.emptiest_first;
  std::ranges::sort(sorted);
  device_.require(std::ranges::equal(sorted, marker.regions_on_host()), "its sort lost a region");
  if (!goes_on()) return;

  std::vector<RegionIndex> with_objects, with_holes;
  for (const RegionIndex region : marker.regions_on_host()) {
    const RegionSummary& summary = result.summaries[region];
    const size_t words = std::reduce(std::begin(summary.live_words), std::end(summary.live_words));
    result.live_words += words;
    if (words != 0) with_objects.push_back(region);
    if (words != 0 && words != region_words) with_holes.push_back(region);
  }
  const auto fetch = [&](gpu::Span<const uint32_t> bits, std::span<const RegionIndex> regions,
                         const Table<DeviceResult::Bits>& to) {
    for (size_t first = 0; first < regions.size() && goes_on(); first += tuning::regions_per_fetch)
      replica_.transfers(nullptr).fetch(
          bits.as<const uint64_t>(), region_words / 64,
          regions.subspan(first, std::min(tuning::regions_per_fetch, regions.size() - first)),
          [&](RegionIndex region, std::span<const uint64_t> row) {
            std::ranges::copy(row, to[region].begin());
          });
  };
  fetch(marked.marks, with_objects, result.starts);
  fetch(holes, with_holes, result.holes);
}

// Returns their slots.
std::vector<kernels::Area> DeviceCycle::fetch_large_objects(const DeviceMarker& marker,
                                                            DeviceResult& result) {
  const kernels::MarkedHeap marked = marker.marked();
  const size_t words = marked.heap.words.size() - marked.heap.small_words;
  if (words == 0) return {};
  const gpu::Buffer<kernels::LargeObject> listed(device_, words * word_bytes / JD_LARGE_OBJECT_BYTES + 1);
  const auto count = gpu::Buffer<uint32_t>::zeroed(device_, 1);
  kernels::list_large_objects(device_, marked, listed, count);
  const size_t found = device_.read(count.span());
  if (!device_.require(found <= listed.size(), "it marked more large objects than there is room for"))
    return {};
  std::vector<kernels::LargeObject> objects(found);
  device_.download(std::span(objects), listed.span().subspan(0, found));

  std::vector<kernels::Area> areas;
  for (const kernels::LargeObject& object : objects) {
    result.large.push_back(object.heap_word);
    result.live_words += object.words;
    for (size_t first = 0; first < object.slots.count; first += region_words)
      areas.push_back({object.slots.first + first, std::min(region_words, object.slots.count - first)});
  }
  return areas;
}

void DeviceCycle::fetch_slots(const DeviceMarker& marker, std::vector<kernels::Area> areas,
                              DeviceResult& result) {
  std::vector<uint32_t> numbers(kinds_.size(), kernels::CandidateSlots::no_candidate);
  for (const RegionIndex region : marker.regions_on_host()) {
    if (result.summaries[region].objects == 0) continue;
    areas.push_back({region * region_words, 0});
    if (kinds_[region] != RegionKind::candidate) continue;
    numbers[region] = result.candidates.size();
    result.candidates.push_back({.region = region, .is_vetoed = false, .slots = {}});
  }
  if (result.candidates.empty()) return;

  const gpu::Buffer<kernels::Area> areas_on_device(device_, areas);
  const gpu::Buffer<uint32_t> numbers_on_device(device_, numbers);
  const auto counts_on_device = gpu::Buffer<uint32_t>::zeroed(device_, result.candidates.size());
  const kernels::CandidateSlots slots{marker.marked(), areas_on_device, numbers_on_device};
  kernels::count_candidate_slots(device_, slots, counts_on_device);
  const std::vector<uint32_t> counts = counts_on_device.to_host();
  if (!goes_on()) return;

  std::vector<uint32_t> starts(counts.size() + 1);
  for (size_t number = 0; number < counts.size(); ++number) {
    const bool is_vetoed = result.candidates[number].is_vetoed = counts[number] > tuning::slots_per_candidate;
    starts[number + 1] = starts[number] + (is_vetoed ? 0 : counts[number]);
  }
  const gpu::Buffer<uint32_t> next(device_, starts);
  const gpu::Buffer<uint64_t> listed(device_, starts.back());
  kernels::list_candidate_slots(device_, slots, counts_on_device, next, listed);
  result.slots = listed.to_host();
  for (size_t number = 0; number < counts.size() && device_.ok(); ++number)
    result.candidates[number].slots =
        std::span(result.slots).subspan(starts[number], starts[number + 1] - starts[number]);
}

// Null if the device has failed, or the job has been withdrawn.
std::unique_ptr<DeviceResult> DeviceCycle::make_result() {
  const gpu::Counters before = device_.counters();
  send_snapshot();
  auto result = std::make_unique<DeviceResult>(kinds_.size() + 1);
  DeviceMarker marker(options_, space_.reservation, kinds_, replica_, result->work);
  mark(marker);
  if (goes_on()) fetch_regions(marker, *result);
  std::vector<kernels::Area> areas;
  if (goes_on()) areas = fetch_large_objects(marker, *result);
  if (goes_on()) fetch_slots(marker, std::move(areas), *result);
  if (!device_.wait().ok() || !goes_on()) return nullptr;

  jd_work& work = result->work;
  work.traced_objects = job_->use == DeviceJob::Use::trusted ? marker.progress().claimed : 0;
  work.gpu_spills = marker.progress().spilled;
  work.gpu_launches = device_.counters().launches - before.launches;
  work.gpu_received_bytes = device_.counters().bytes_downloaded - before.bytes_downloaded;
  return result;
}

void DeviceCycle::run() try {
  std::unique_ptr<DeviceResult> result = goes_on() ? make_result() : nullptr;
  if (!result) return job_->fail();
  if (const char* fault = expected_ ? expected_->find_fault(*result) : nullptr)
    fatal("verify, on the device: %s. Write to an object only with jd_store", fault);
  job_->deliver(std::move(result));
} catch (const std::bad_alloc&) {
  job_->fail();
  throw;
}

}  // namespace jackdaw
