#include "gc/offload/cross_check.hpp"

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <unordered_set>

namespace jackdaw {
namespace {

template <class T>
size_t hash_of(std::span<T> items) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
}

// The age and the hash change with no barrier.
Word lasting_part(Word header) {
  if (jd_header_is_large(header)) header &= ~LargeSpace::aged_flag;
  return aged(header) << (64 - JD_HEADER_HASH_SHIFT);
}

// The first word of `object` in `part` of the heap that differs from `copy`, which mirrors that part; or
// null.
const Word* first_difference(Word* object, Slots slots, Span part, const Word* copy) {
  const Word* first = object - (jd_header_is_large(*object) ? LargeSpace::size_words : 0);
  const Word* end = std::min(std::to_address(slots.end()), part.end);
  for (const Word* word = std::max<const Word*>(first, part.top); word < end; ++word) {
    if (word > object && word < slots.data()) continue;  // raw
    const Word mirrored = copy[word - part.top];
    if (word == object ? lasting_part(*word) != lasting_part(mirrored) : *word != mirrored) return word;
  }
  return nullptr;
}

}  // namespace

Digest digest_marks(Context& context) {
  const Space& space = context.space;
  Digest digest(space.regions.extent());
  context.for_each(Activity::planning, digest.size(), 16 * tuning::regions_per_helper, [&](size_t region) {
    if (space.regions.kind(region) != RegionKind::free)
      digest[region] = hash_of(std::span(space.marks.of_region(region), Marks::per_region));
  });
  space.large.for_each([&](const Word* object) { digest.push_back(space.marks.of(object)); });
  return digest;
}

Digest digest_index(Context& context, const Plan& plan) {
  Digest digest(plan.sources.size());
  context.for_each(Activity::planning, digest.size(), 16 * tuning::regions_per_helper,
                   [&](size_t i) { digest[i] = hash_of(plan.blocks_of(plan.sources[i])); });
  return digest;
}

bool lists_the_right_slots(Context& context, const Plan& plan) {
  const SlotList& list = plan.to_update;
  const Relocator relocate = plan.relocator();
  std::atomic<bool> right{true};
  context.for_each(Activity::planning, list.areas.size(), tuning::regions_per_helper, [&](size_t area) {
    std::vector<uint16_t> expected;
    const auto consider = [&](Slots slots) {
      for (const jd_value& slot : slots)
        if (jd_decode(&relocate.decoder, slot) < relocate.decoder.words && relocate.moves_it(slot))
          expected.push_back(&slot - list.areas[area].data());
    };
    if (area < plan.staying.size())
      context.space.marks.for_each_object(plan.staying[area], [&](Word* object) {
        consider(context.space.reservation.traced_slots(object));
      });
    else
      consider(list.areas[area]);

    std::vector<uint16_t> listed(list.of(area).begin(), list.of(area).end());
    std::ranges::sort(listed);
    if (listed != expected) right = false;
  });
  return right;
}

std::string find_mirror_fault(Context& context, Replica& replica, std::span<const RegionIndex> regions) {
  const Space& space = context.space;
  const kernels::HeapView heap = replica.mirror().view();
  const Transfers transfers = replica.transfers(&context.scheduler.pool);
  std::mutex lock;
  char fault[128] = "";
  const auto compare = [&](Word* object, Span part, std::span<const Word> copy) {
    const Word* word = first_difference(object, space.reservation.traced_slots(object), part, copy.data());
    if (!word) return;
    const std::lock_guard guard(lock);
    std::snprintf(fault, sizeof fault, word > object ? "the object at %p, in slot %td" : "the object at %p",
                  static_cast<void*>(object), word - object - 1);
  };

  transfers.fetch(heap.words, region_words, regions, [&](RegionIndex region, std::span<const Word> copy) {
    space.marks.for_each_object(
        region, [&](Word* object) { compare(object, space.reservation.region(region), copy); });
  });

  // The same for each region's worth of the large part, with the marked objects that reach into it.
  const auto row_of = [&](const Word* word) {
    return heap.vertex_at(space.reservation.index_of(word)) / region_words;
  };
  std::map<uint32_t, std::vector<Word*>> objects_by_row;
  space.large.for_each([&](Word* object) {
    if (!space.marks.of(object)) return;
    for (size_t row = row_of(object - LargeSpace::size_words);
         row <= row_of(object + all_slots_of(object).size()); ++row)
      objects_by_row[row].push_back(object);
  });
  std::vector<uint32_t> rows;
  rows.reserve(objects_by_row.size());
  for (const auto& entry : objects_by_row) rows.push_back(entry.first);
  transfers.fetch(heap.words, region_words, rows, [&](uint32_t row, std::span<const Word> copy) {
    Word* start = space.reservation.large_part().top + (row * region_words - heap.small_words);
    for (Word* object : objects_by_row.at(row)) compare(object, {start, start + region_words}, copy);
  });
  return fault;
}

SnapshotWalk::SnapshotWalk(const Space& space, const WordList& roots) {
  const Reservation& reservation = space.reservation;
  std::unordered_set<size_t> seen;
  const auto reach = [&](const jd_value& slot) {
    const Word* object = reservation.object_of(slot);
    if (object && seen.insert(reservation.index_of(object)).second)
      objects_.push_back(reservation.index_of(object));
  };
  roots.for_each(reach);
  for (size_t next = 0; next != objects_.size();) {
    Word* object = reservation.base() + objects_[next++];
    words_ += object_words(object);
    for (const jd_value& slot : reservation.traced_slots(object)) {
      reach(slot);
      if (!space.candidates.holds(slot)) continue;
      const RegionIndex region = reservation.region_of(reservation.object_of(slot));
      if (region != reservation.region_of(&slot)) slots_[region].push_back(reservation.index_of(&slot));
    }
  }
  std::ranges::sort(objects_);
  for (auto& entry : slots_) std::ranges::sort(entry.second);
}

const char* SnapshotWalk::find_fault(const DeviceResult& result) const {
  std::vector<size_t> objects = result.large;
  for (const RegionIndex region : result.emptiest_first)
    for (size_t row = 0; row < region_words / 64; ++row)
      for (uint64_t starts = result.starts[region][row]; starts; starts &= starts - 1)
        objects.push_back(region * region_words + row * 64 + std::countr_zero(starts));
  std::ranges::sort(objects);
  if (objects != objects_ || result.live_words != words_) return "its marks are not the snapshot's";

  size_t with_slots = 0;
  for (const DeviceResult::Candidate& candidate : result.candidates) {
    const auto found = slots_.find(candidate.region);
    with_slots += found != slots_.end();
    const std::vector<uint64_t> expected = found != slots_.end() ? found->second : std::vector<uint64_t>();
    if (candidate.is_vetoed != (expected.size() > tuning::slots_per_candidate))
      return "it has miscounted the slots that refer to a candidate";
    std::vector<uint64_t> listed(candidate.slots.begin(), candidate.slots.end());
    std::ranges::sort(listed);
    if (!candidate.is_vetoed && listed != expected) return "it has listed the wrong slots for a candidate";
  }
  return with_slots == slots_.size() ? nullptr : "it has left out a candidate";
}

}  // namespace jackdaw
