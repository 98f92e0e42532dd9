#include "gc/offload/fetched_marks.hpp"

#include "gc/full/cpu_marker.hpp"
#include "gc/offload/kernels/object_lists.hpp"

namespace jackdaw {

FetchedMarks::FetchedMarks(Context& context, Replica& replica, DeviceMarker& marker)
    : context_(context),
      replica_(replica),
      marker_(marker),
      missing_(marker.regions_on_host().begin(), marker.regions_on_host().end()) {}

void FetchedMarks::fetch_large() {
  const Space& space = context_.space;
  const kernels::HeapView heap = marker_.marked().heap;
  std::vector<kernels::Vertex> objects;
  space.large.for_each(
      [&](Word* object) { objects.push_back(heap.vertex_at(space.reservation.index_of(object))); });
  const std::vector<uint8_t> marked = marker_.are_marked(objects);
  if (!replica_.device().ok()) return;
  size_t next = 0;
  space.large.for_each([&](Word* object) {
    if (marked[next++]) space.marks.of(object) = make_mark(space.reservation.index_of(object), SIZE_MAX);
  });
  has_large_ = true;
}

void FetchedMarks::fetch_if(const std::function<bool(RegionIndex)>& wanted) {
  std::vector<RegionIndex> regions, others;
  std::ranges::partition_copy(missing_, std::back_inserter(regions), std::back_inserter(others), wanted);
  if (regions.empty()) return;
  replica_.transfers(&context_.scheduler.pool)
      .fetch_made<uint32_t>(
          Marks::per_region / sizeof(uint32_t), regions,
          [&](kernels::Regions some, gpu::Span<uint32_t> fours) {
            kernels::write_marks(replica_.device(), marker_.marked(), some, fours);
          },
          [&](RegionIndex region, std::span<const uint32_t> fours) {
            std::memcpy(context_.space.marks.of_region(region), fours.data(), fours.size_bytes());
          });
  if (replica_.device().ok()) missing_ = std::move(others);
}

void FetchedMarks::replace_with_cpus(std::span<const Slots> roots) {
  const Space& space = context_.space;
  const std::span regions = marker_.regions_on_host();
  context_.for_each(Activity::marking, regions.size(), 16 * tuning::regions_per_helper,
                    [&](size_t i) { space.marks.clear(regions[i]); });
  space.large.for_each([&](const Word* object) { space.marks.of(object) = 0; });
  CpuMarker(context_).mark(roots);
  missing_.clear();
  has_large_ = true;
}

}  // namespace jackdaw
