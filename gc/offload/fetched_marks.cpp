#include "gc/offload/fetched_marks.hpp"

#include "gc/mark/cpu_marker.hpp"

namespace jackdaw {
namespace {

// The four marks that each byte of the device's stands for.
constexpr size_t byte_marks = 4;
auto make_marks_by_byte() {
  std::array<std::array<Mark, byte_marks>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte)
    for (size_t word = 0; word < 2 * byte_marks; ++word)
      if (byte >> word & 1) table[byte][word / 2] = make_mark(word, SIZE_MAX);
  return table;
}

}  // namespace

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
  static const auto marks_by_byte = make_marks_by_byte();
  const auto expand = [&](RegionIndex region, std::span<const uint8_t> bytes) {
    Mark* marks = context_.space.marks.of_region(region);
    for (const uint8_t byte : bytes) {
      std::memcpy(marks, marks_by_byte[byte].data(), byte_marks);
      marks += byte_marks;
    }
  };
  replica_.transfers(&context_.scheduler.pool)
      .fetch(marker_.marked().marks.as<const uint8_t>(), Marks::per_region / byte_marks, regions, expand);
  if (replica_.device().ok()) missing_ = std::move(others);
}

void FetchedMarks::add_lengths() {
  if (std::exchange(has_lengths_, true)) return;
  const Space& space = context_.space;
  const std::span regions = marker_.regions_on_host();
  context_.for_each(Activity::marking, regions.size(), tuning::regions_per_helper, [&](size_t i) {
    space.marks.for_each_object(regions[i], [&](const Word* object) {
      space.marks.of(object) = make_mark(space.reservation.index_of(object), small_object_words(*object));
    });
  });
}

void FetchedMarks::replace_with_cpus(std::span<const Slots> roots) {
  const Space& space = context_.space;
  const std::span regions = marker_.regions_on_host();
  context_.for_each(Activity::marking, regions.size(), tuning::skimmed_regions_per_helper,
                    [&](size_t i) { space.marks.clear(regions[i]); });
  space.large.for_each([&](const Word* object) { space.marks.of(object) = 0; });
  CpuMarker(context_).mark(roots);
  missing_.clear();
  has_large_ = has_lengths_ = true;
}

}  // namespace jackdaw
