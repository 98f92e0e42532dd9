#include "gc/offload/stale_memory.hpp"

#include <algorithm>
#include <cstring>

namespace jackdaw {

void add_pieces(Span memory, const Word* values, std::vector<Piece>& pieces) {
  for (size_t first = 0; first < memory.words(); first += RememberedSet::card_slots)
    pieces.push_back({memory.top + first, std::min(memory.words() - first, RememberedSet::card_slots),
                      nullptr, values + first});
}

// ThreadSanitizer would see these reads in memcpy, whoever calls it.
__attribute__((no_sanitize("thread"))) void copy_unsettled(const Word* from, size_t count, Word* to) {
#ifdef __SANITIZE_THREAD__
  for (size_t i = 0; i < count; ++i) to[i] = static_cast<const volatile Word*>(from)[i];
#else
  std::memcpy(to, from, count * word_bytes);
#endif
}

StaleMemory::StaleMemory(const Space& space)
    : space_(space), backlogs_{Backlog(space.reservation), Backlog(space.reservation)} {
  add_regions([&](RegionIndex region) {
    return space_.regions.kind(region) == RegionKind::old ||
           space_.regions.kind(region) == RegionKind::pinned;
  });
  space_.large.for_each([&](Word* object) { large_became_old(object); });
  measure();
}

void StaleMemory::add_regions(FunctionRef<bool(RegionIndex)> wanted) {
  for (RegionIndex region = 0; region < space_.regions.extent(); ++region)
    if (wanted(region)) open_->spans.push_back(space_.reservation.region(region));
}

void StaleMemory::became_old(Span memory) noexcept {
  Vector<Span>& spans = open_->spans;
  if (!spans.empty() && spans.back().end == memory.top)
    spans.back().end = memory.end;
  else
    spans.push_back(memory);
  extent_.small = std::max(extent_.small, round_up(space_.reservation.index_of(memory.end), region_words));
}

// Leaves out the raw bytes, so a large buffer costs three words.
void StaleMemory::large_became_old(Word* object) noexcept {
  Word* end = std::to_address(all_slots_of(object).end());
  open_->spans.push_back({object - LargeSpace::size_words, end});
  extent_.large = std::max<size_t>(extent_.large, end - space_.reservation.large_part().top);
}

Extent StaleMemory::measure() {
  size_t regions = space_.regions.extent();
  while (regions * region_words > extent_.small && space_.regions.kind(regions - 1) == RegionKind::free)
    --regions;
  extent_.small = std::max(extent_.small, regions * region_words);
  return extent_;
}

void StaleMemory::before_full() {
  add_regions([&](RegionIndex region) { return space_.reservation.generation(region) != Generation::old; });
  for (Word* object : space_.large.young_objects()) large_became_old(object);
  measure();
}

void StaleMemory::after_full() {
  extent_ = {};
  space_.large.for_each([&](Word* object) { large_became_old(object); });
  open_->spans.clear();
  measure();
}

void StaleMemory::seal() {
  open_->extent = extent_;
  std::swap(open_, sealed_);
  has_sealed_ = true;
}

void StaleMemory::expect_remembered_slots_to_change() {
  for (const Span memory : space_.extents())
    space_.remembered().for_each_card(memory, [&](RememberedSet::Card whole) {
      const jd_value* card = whole.first;
      for (const uint64_t slots : space_.remembered().bits_of(card)) {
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
  has_sealed_ = false;
  for (const Span span : std::exchange(sealed_->spans, {})) add_pieces(span, span.top, pieces);

  const Extent extent = sealed_->extent;
  Word *small = space_.reservation.base(), *large = space_.reservation.large_part().top;
  for (const Span memory : {Span{small, small + extent.small}, Span{large, large + extent.large}})
    sealed_->slots.for_each_card(memory, [&](RememberedSet::Card card) {
      sealed_->slots.take_card(card);
      pieces.push_back({card.first, 0, &sealed_->slots, card.first});
    });
  return extent;
}

}  // namespace jackdaw
