#include "gc/heap/young_snapshot.hpp"

namespace jackdaw {

bool can_scan_young_objects(const Space& space) {
  size_t words = space.large.young_bytes() / word_bytes;
  for (const Span span : space.young_spans) words += span.words();
  return words <= tuning::young_words_at_snapshot;
}

void copy_young_slots(const Space& space, RootCopy& copy) {
  for (const Span span : space.young_spans)
    for (Word* object = span.top; object < span.end; object += small_object_words(*object))
      copy.add(space.reservation.traced_slots(object));
  for (Word* object : space.large.young_objects()) copy.add(space.reservation.traced_slots(object));
}

// The slot is cleared too, since a native stack might yet revive its object in a full collection.
bool forget_slots_of_white_objects(Space& space) {
  RememberedSet& remembered = space.remembered();
  size_t effort = 0;
  const Span left = remembered.for_each_card_while(space.extents()[0], [&](RememberedSet::Card card) {
    if (!space.snapshot.covers(space.reservation.index_of(card.first))) return true;
    const Word* searched = space.reservation.region(space.reservation.region_of(card.first)).top;
    const Word* alive_until = searched;
    remembered.for_each_slot(card, [&](jd_value* slot) {
      ++effort;
      if (slot < alive_until) return;
      searched = std::max<const Word*>(searched, slot - JD_LARGE_OBJECT_BYTES / word_bytes);
      const Word* end = space.marks.end_of_last(searched, slot);
      effort += (slot - std::max(searched, std::min<const Word*>(end, slot))) / tuning::words_per_step;
      searched = slot;
      if (end > slot) {
        alive_until = end;
      } else {
        remembered.remove({slot, 1});
        *slot = 0;
      }
    });
    return (effort += tuning::words_per_step) <= tuning::slots_to_check;
  });
  return left.top == nullptr;
}

}  // namespace jackdaw
