#include "gc/mark/sweeper.hpp"

#include <algorithm>

#include "gc/base/error.hpp"

namespace jackdaw {

void Sweeper::start(const DeviceResult* device, DeviceJob::Use use) {
  device_ = device;
  trusts_device_ = device && use == DeviceJob::Use::trusted;
  found_fault_ = false;
  const std::span kinds(space_.snapshot.kinds(), space_.snapshot.region_count());
  unadopted_ = kinds.size() - std::ranges::count(kinds, RegionKind::free);
  next_ = 0;
  last_swept_ = adopting_ = none;
  space_.holes.clear();
  space_.pinned.drop_holes();
}

Sweeper::ByClass Sweeper::live_words(RegionIndex region) const {
  ByClass words{};
  const Word* start = space_.reservation.region(region).top;
  space_.marks.for_each_mark(region, [&](size_t word, Mark mark) {
    const size_t length = marked_words(mark, start + word);
    words[index_of(size_class_of(length))] += length;
  });
  return words;
}

// Null unless the device's marks are all that the region has.
const RegionSummary* Sweeper::device_summary(RegionIndex region) const {
  if (!device_ || device_->summaries[region].objects == 0) return nullptr;
  uint16_t marks = 0;
  for (const Mark mark : std::span(space_.marks.of_region(region), Marks::per_region)) marks += mark != 0;
  return marks == device_->summaries[region].objects ? &device_->summaries[region] : nullptr;
}

inline void Sweeper::free_gap(Span gap) const {
  if (poisons_) std::fill(gap.top, gap.end, poison);
  space_.objects.remove(gap);
}

// Each returns the words that each class could use.
Sweeper::ByClass Sweeper::find_holes(RegionIndex region) const {
  ByClass usable{};
  space_.holes.clear_bits(region);
  space_.marks.prefetch_long_objects(region);
  space_.marks.for_each_gap(region, [&](Span gap) __attribute__((always_inline)) {
    free_gap(gap);
    space_.holes.set_bits(gap);
    for (const SizeClass each : all_size_classes)
      usable[index_of(each)] += gap.words() >= least_words(each) ? gap.words() : 0;
  });
  return usable;
}

Sweeper::ByClass Sweeper::copy_holes(RegionIndex region, const RegionSummary& summary) const {
  std::ranges::copy(device_->holes[region], space_.holes.bits(region).begin());
  if (poisons_ || space_.objects.is_kept()) {
    Span rest = space_.reservation.region(region);
    for (Span hole; (hole = space_.holes.first_in(rest)).words() != 0; rest.top = hole.end) free_gap(hole);
  }
  return std::to_array(summary.usable_words);
}

void Sweeper::check_device(RegionIndex region, const RegionSummary& summary, const ByClass& usable) {
  if (std::ranges::equal(device_->holes[region], space_.holes.bits(region)) &&
      std::ranges::equal(summary.usable_words, usable) &&
      std::ranges::equal(summary.live_words, live_words(region)))
    return;
  if (verifies_) fatal("verify, on the device: its holes differed from the CPU's");
  found_fault_ = true;
}

void Sweeper::sweep(RegionIndex region) {
  Holes& holes = space_.holes;
  swept_[region].empty = space_.marks.is_clear(region);
  if (swept_[region].empty && space_.snapshot.kinds()[region] != RegionKind::candidate) return;

  const RegionSummary* summary = device_summary(region);
  const bool copies = summary && trusts_device_ && !verifies_;
  const ByClass usable = copies ? copy_holes(region, *summary) : find_holes(region);
  if (summary && !copies) check_device(region, *summary, usable);

  const bool pinned = space_.snapshot.kinds()[region] == RegionKind::pinned;
  holes.set_usable_words(region, 0);
  if (!pinned && usable[index_of(SizeClass::small)] >= region_words / tuning::listed_holes_divisor) {
    if (holes.size_class(region) == SizeClass::unknown) {  // tenured or compacted, so it holds any size
      const ByClass words = copies ? std::to_array(summary->live_words) : live_words(region);
      holes.set_size_class(region, all_size_classes[std::ranges::max_element(words) - words.begin()]);
    }
    holes.set_usable_words(region, usable[index_of(holes.size_class(region))]);
  }
  space_.marks.clear(region);
}

// In the device's order, a program that waits for memory gets most of it first.
bool Sweeper::advance() {
  const SnapshotMap& snapshot = space_.snapshot;
  const size_t count = trusts_device_ ? device_->emptiest_first.size() : snapshot.region_count();
  RegionIndex region = 0;
  do {
    if (next_.load(std::memory_order_relaxed) >= count) return false;
    const size_t index = next_.fetch_add(1, std::memory_order_relaxed);
    if (index >= count) return false;
    region = trusts_device_ ? device_->emptiest_first[index] : index;
  } while (snapshot.kinds()[region] == RegionKind::free);
  sweep(region);
  // Evacuation's pauses remember slots all over the heap, and would take a page fault for each.
  if (space_.candidates.is_open() && !swept_[region].empty) space_.commit_remembered(region);
  RegionIndex last = last_swept_.load(std::memory_order_relaxed);
  do {
    swept_[region].next = last;
  } while (
      !last_swept_.compare_exchange_weak(last, region, std::memory_order_release, std::memory_order_relaxed));
  return true;
}

void Sweeper::adopt_pinned(RegionIndex region) {
  Span rest = space_.reservation.region(region);
  if (swept_[region].empty) return space_.pinned.free(rest);
  for (Span hole; (hole = space_.holes.first_in(rest)).words() != 0; rest.top = hole.end)
    space_.pinned.free(hole);
}

bool Sweeper::adopt(size_t regions) {
  for (size_t effort = 0; effort < regions; ++effort, --unadopted_) {
    if (adopting_ == none && last_swept_.load(std::memory_order_relaxed) != none)
      adopting_ = last_swept_.exchange(none, std::memory_order_acquire);
    if (adopting_ == none) break;
    const RegionIndex region = std::exchange(adopting_, swept_[adopting_].next);
    const bool candidate = space_.snapshot.kinds()[region] == RegionKind::candidate;
    if (space_.regions.kind(region) == RegionKind::pinned) {
      adopt_pinned(region);
      effort += tuning::regions_per_pinned_region;
    } else if (!candidate && swept_[region].empty) {
      space_.regions.give_back(region);
    } else if (!candidate) {
      space_.holes.list_if_roomy(region);
    }
  }
  const bool large_left = space_.sweep_some_large(), lists_left = space_.pinned.discard_some();
  return unadopted_ == 0 && !large_left && !lists_left;
}

}  // namespace jackdaw
