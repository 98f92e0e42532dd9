#include "gc/evacuate/held_objects.hpp"

#include <algorithm>

namespace jackdaw {
namespace {

// Calls `visit` with the objects of each region.
template <class Held, class Visit>
void for_each_region(const Reservation& reservation, std::span<Held> all, Visit visit) {
  while (!all.empty()) {
    const Word* end = reservation.region(reservation.region_of(all[0].object)).end;
    const size_t count = std::ranges::lower_bound(all, end, {}, &Held::object) - all.begin();
    visit(all.first(count));
    all = all.subspan(count);
  }
}

}  // namespace

void HeldObjects::hold(const RootSet& roots, Promotion promotion, FunctionRef<void(Task, size_t)> trace) {
  const Reservation& reservation = space_.reservation;
  const auto add = [&](jd_value reference, bool may_stay_young) {
    Word* object = reservation.object_of(reference);
    if (!may_stay_young && jd_header_is_large(*object)) LargeSpace::age(object);
    if (claims_.data()[reservation.region_of(object)] != claim::in_place)
      held_.push_back({object, *object, may_stay_young});
  };
  held_.clear();
  for (const jd_value reference : roots.pinned) add(reference, false);
  const bool are_few = roots.ambiguous.size() <= tuning::most_held_young;
  for (const jd_value reference : roots.ambiguous)
    if (!std::ranges::binary_search(roots.pinned, reference))
      add(reference, are_few && promotion != Promotion::all);
  if (!roots.ambiguous.empty()) std::ranges::sort(held_, {}, &Held::object);

  for_each_region(reservation, std::span(held_), [&](std::span<Held> objects) {
    const bool young = std::ranges::all_of(objects, &Held::stays_young);
    const RegionIndex region = reservation.region_of(objects[0].object);
    claims_.set(region, claims_.data()[region] & ~(young ? claim::flags : claim::keeps));
    for (Held& held : objects) {
      held.stays_young = young;
      // A parked thread may be reading the sizes of one that it has pinned.
      store_relaxed(*held.object,
                    young ? reinterpret_cast<Word>(held.object) | JD_HEADER_FORWARDED : aged(held.header));
    }
  });
  for (const Held& held : held_) {
    const Slots slots = reservation.layouts.traced_slots(held.object, held.header);
    trace(task::at(slots.data(), held.stays_young ? 0 : task::in_old_object), slots.size());
  }
}

void HeldObjects::keep_region(std::span<const Held> objects) {
  const RegionIndex region = space_.reservation.region_of(objects[0].object);
  const bool young = objects[0].stays_young;
  claims_.set(region, claim::in_place);
  space_.objects.clear(region);
  if (young) {
    space_.regions.set_kind(region, RegionKind::eden);
    space_.young_regions.push_back(region);
  } else {
    space_.promote_region(region);
  }

  // Under stress, reusing a gap would hide stale references.
  const auto add_gap = [&](Span gap) {
    if (context_.options.poisons()) std::fill(gap.top, gap.end, poison);
    if (!young) {
      space_.holes.add(gap);
      space_.pin_waste_bytes += gap.words() * word_bytes;
    } else if (gap.words() * word_bytes >= tuning::min_gap_bytes && context_.options.stress != 1) {
      space_.eden_gaps.push_back(gap);
    }
  };
  Span rest = space_.reservation.region(region);
  for (const Held& held : objects) {
    add_gap({rest.top, held.object});
    rest.top = held.object + small_object_words(held.header);
    if (young) {
      *held.object = held.header;
      space_.add_young_span({held.object, rest.top});
    } else {
      space_.add_old_span({held.object, rest.top});
      context_.pause.work.promoted_bytes += (rest.top - held.object) * word_bytes;
    }
  }
  add_gap(rest);
}

void HeldObjects::finish(Vector<RegionIndex>& from_space) {
  if (held_.empty()) return;
  for_each_region(space_.reservation, std::span(held_),
                  [&](std::span<Held> objects) { keep_region(objects); });
  std::erase_if(from_space, [&](RegionIndex region) { return claims_.data()[region] == claim::in_place; });
}

void HeldObjects::undo() {
  for (const Held& held : held_) store_relaxed(*held.object, held.header);
}

}  // namespace jackdaw
