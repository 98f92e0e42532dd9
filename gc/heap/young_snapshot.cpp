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
  size_t cards = 0;
  const Span left = remembered.for_each_card_while(space.extents()[0], [&](RememberedSet::Card card) {
    if (!space.snapshot.covers(space.reservation.index_of(card.first))) return true;
    remembered.for_each_slot(card, [&](jd_value* slot) {
      if (space.marks.covers(slot)) return;
      remembered.remove({slot, 1});
      *slot = 0;
    });
    return ++cards <= tuning::cards_to_check;
  });
  return left.top == nullptr;
}

}  // namespace jackdaw
