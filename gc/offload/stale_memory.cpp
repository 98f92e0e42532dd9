#include "gc/offload/stale_memory.hpp"

#include <algorithm>

namespace jackdaw {

StaleMemory::StaleMemory(const Space& space)
    : space_(space), backlogs_{Backlog(space.reservation), Backlog(space.reservation)} {
  add_newly_old();
  for (RegionIndex region = 0; region < space_.regions.extent(); ++region)
    if (space_.regions.kind(region) == RegionKind::pinned)
      open_->spans.push_back(space_.reservation.region(region));
  measure();
}

// Leaves out the raw bytes, so a large buffer costs three words.
void StaleMemory::add_large(std::span<Word* const> objects) {
  for (Word* object : objects) {
    Word* end = std::to_address(slots_of(object).end());
    open_->spans.push_back({object - LargeSpace::size_words, end});
    extent_.large = std::max<size_t>(extent_.large, end - space_.reservation.large_part().top);
  }
}

void StaleMemory::add_young_pinned() {
  for (RegionIndex region = 0; region < space_.regions.extent(); ++region)
    if (space_.regions.kind(region) == RegionKind::pinned &&
        space_.reservation.generations()[region] != Generation::old)
      open_->spans.push_back(space_.reservation.region(region));
}

void StaleMemory::add_newly_old() {
  known_regions_.resize(space_.regions.extent());
  for (RegionIndex region = 0; region < known_regions_.size(); ++region) {
    if (space_.regions.kind(region) != RegionKind::old || known_regions_[region]) continue;
    known_regions_[region] = true;
    open_->spans.push_back(space_.reservation.region(region));
  }
  const std::span large = space_.large.old_objects();
  add_large(large.subspan(std::exchange(known_large_, large.size())));
}

Extent StaleMemory::measure() {
  size_t regions = space_.regions.extent();
  while (regions * region_words > extent_.small && space_.regions.kind(regions - 1) == RegionKind::free)
    --regions;
  extent_.small = std::max(extent_.small, regions * region_words);
  return extent_;
}

void StaleMemory::before_minor() {
  add_young_pinned();
  gaps_before_minor_ = space_.old_gaps;
  measure();
}

// Promotion fills new regions, and gaps that it takes from the end of the list.
void StaleMemory::after_minor() {
  const auto same = [](Span a, Span b) { return a.top == b.top && a.end == b.end; };
  const auto taken = std::ranges::mismatch(gaps_before_minor_, space_.old_gaps, same).in1;
  open_->spans.insert(open_->spans.end(), taken, gaps_before_minor_.end());
  add_newly_old();
  measure();
}

void StaleMemory::before_full() {
  add_young_pinned();
  for (const RegionIndex region : space_.young_regions)
    open_->spans.push_back(space_.reservation.region(region));
  add_large(space_.large.young_objects());
  measure();
}

void StaleMemory::after_full() {
  extent_ = {};
  known_regions_.clear();
  known_large_ = 0;
  add_newly_old();
  open_->spans.clear();
  measure();
}

void StaleMemory::seal() {
  open_->extent = extent_;
  std::swap(open_, sealed_);
}

void StaleMemory::expect_remembered_slots_to_change() {
  for (const Span memory : {space_.region_extent(), space_.large.extent()})
    space_.remembered.for_each_card(memory, [&](const jd_value* card) {
      for (const uint64_t slots : space_.remembered.bits_of(card)) {
        if (slots) open_->slots.add_among_64(card, slots);
        card += 64;
      }
    });
}

size_t StaleMemory::backlog_words() const {
  size_t words = 0;
  for (const Backlog& backlog : backlogs_)
    for (const Span span : backlog.spans) words += span.words();
  return words;
}

Extent StaleMemory::take_sealed(std::vector<Piece>& pieces) {
  for (const Span span : std::exchange(sealed_->spans, {}))
    for (size_t first = 0; first < span.words(); first += RememberedSet::card_slots)
      pieces.push_back(
          {span.top + first, std::min(span.words() - first, RememberedSet::card_slots), nullptr});

  const Extent extent = sealed_->extent;
  Word *small = space_.reservation.base(), *large = space_.reservation.large_part().top;
  for (const Span memory : {Span{small, small + extent.small}, Span{large, large + extent.large}})
    sealed_->slots.take_cards(memory,
                              [&](const Word* card) { pieces.push_back({card, 0, &sealed_->slots}); });
  return extent;
}

}  // namespace jackdaw
