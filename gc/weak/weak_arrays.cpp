#include "gc/weak/weak_arrays.hpp"

#include <algorithm>

namespace jackdaw {

void WeakArray::clear_dead(Slots some, const Trace& trace) const {
  for (jd_value& entry : some)
    if (jd_value value = load_acquire(entry); !trace.survives(value))
      std::atomic_ref(entry).compare_exchange_strong(value, cleared, std::memory_order_relaxed);
}

void WeakArrays::drop_duplicates(Vector<Change>::iterator first) {
  const auto place = [](const Change& change) { return &change.value(); };
  std::ranges::sort(first, changed_.end(), {}, place);
  changed_.erase(std::ranges::unique(first, changed_.end(), {}, place).begin(), changed_.end());
}

// A program that does not allocate may note one entry any number of times before the next pause.
void WeakArrays::note_young(WeakSlot slot) {
  if (changed_.size() == changed_.capacity() && changed_.size() >= tuning::listed_weak_slots) {
    drop_duplicates(changed_.begin());
    changed_.reserve(2 * changed_.size());
  }
  changed_.push_back({entry::of(slot.array), slot.index});
}

void WeakArrays::for_each_piece(FunctionRef<Word*(Word*)> locate,
                                FunctionRef<void(WeakArray&, Slots)> visit) {
  old.for_each([&](Word entry) {
    WeakArray& array = WeakArray::of(locate(entry::object(entry)));
    constexpr size_t piece = tuning::items_per_helper;
    if (array.length <= piece) return visit(array, array.entries());
    pool_.for_each(divide_up(array.length, piece), 1, [&](size_t index, unsigned) {
      visit(array, array.entries().subspan(index * piece, std::min(piece, array.length - index * piece)));
    });
  });
}

// An array that has been copied still has its entries where it was. Unreached ones are cleared too, in case
// finalization revives them.
void WeakArrays::find_dead_entries(jd_collection kind, const Trace& trace) {
  if (kind == JD_MINOR) {
    for (Change& change : changed_) {
      jd_value value = load_relaxed(change.value());
      change.dead = !trace.survives(value);
    }
    return;
  }
  for (const Word array : young_) old.push_back(array);
  young_.clear();
  changed_.clear();
  for_each_piece([](Word* array) { return array; },
                 [&](const WeakArray& array, Slots some) { array.clear_dead(some, trace); });
}

void WeakArrays::finish(jd_collection kind, const Trace& trace) {
  const auto survives = [&](Word& array) { return entry::survives(array, reservation_, trace); };
  if (kind == JD_FULL) {
    for (WordList::Chunk* chunk = old.first(); chunk; chunk = old.tidy(chunk)) chunk->filter(survives);
    return;
  }
  for (Word& array : young_)
    if (!survives(array)) array = 0;
  std::erase(young_, 0);
  for (Change& change : changed_) {
    if (!survives(change.array)) {
      change.array = 0;
      continue;
    }
    // If it is old by now, a cycle's step may be clearing it.
    const jd_value before = load_relaxed(change.value());
    jd_value value = before;
    if (change.dead || !trace.survives(value)) value = WeakArray::of(entry::object(change.array)).cleared;
    if (value != before) store_release(change.value(), value);
  }
  std::erase_if(changed_, [](const Change& change) { return change.array == 0; });
}

void WeakArrays::end_minor() {
  std::erase_if(changed_, [&](const Change& change) {
    return !reservation_.refers_to_young(load_relaxed(change.value()));
  });
  // An entry that keeps getting young values may have been noted many times. Few others last this long.
  for (Change& change : changed_) ++change.collections;
  const auto lasting =
      std::ranges::partition(changed_, [](const Change& change) { return change.collections < 2; });
  drop_duplicates(lasting.begin());

  std::erase_if(young_, [&](Word array) {
    if (reservation_.is_young(entry::object(array))) return false;
    old.push_back(array);
    return true;
  });
}

// A large one has already moved, if it is going to.
void WeakArrays::relocate(Relocate moved) {
  const auto destination = [&](Word* array) {
    return reservation_.object_of(moved(reservation_.reference_to(array)));
  };
  for_each_piece(
      [&](Word* array) { return array < reservation_.large_part().top ? array : destination(array); },
      [&](const WeakArray&, Slots some) {
        for (jd_value& entry : some)
          if (const jd_value value = moved(entry); value != entry) entry = value;
      });
  old.for_each([&](Word& array) { array = entry::of(destination(entry::object(array))); });
}

void WeakArrays::copy_recent(RootCopy& copy) const {
  for (const Word array : young_) copy.add(WeakArray::of(entry::object(array)).entries());
  for (const Change& change : changed_) copy.add(entry::object(change.array));
}

}  // namespace jackdaw
