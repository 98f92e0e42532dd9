#include "gc/mutator/barrier.hpp"

#include <algorithm>

namespace jackdaw {

void Barrier::publish(MutatorState& mutator) const {
  mutator.watch_stores = saves_overwritten || space_.candidates.is_open() || listener || options_.verifies();
  mutator.remembered = space_.remembered().biased_bits();
  mutator.skip_barrier = 0;
  let_young_holders_skip(mutator);
}

void Barrier::flush(MutatorState& mutator) {
  flush_remembered(mutator);
  flush_overwritten(mutator);
  flush_written(mutator);
}

void Barrier::remember_in_pause(const jd_value* slot) const {
  space_.remembered().add(slot);
  const size_t bit = space_.reservation.index_of(slot) % 64;
  if (listener) listener->expect_stores(slot - bit, uint64_t{1} << bit);
}

void Barrier::store_young(Word* holder, jd_value& slot, jd_value value) {
  if (!space_.reservation.is_young(holder)) remember_in_pause(&slot);
  store_release(slot, value);
}

void Barrier::flush_remembered(MutatorState& mutator) {
  space_.remembered().add_all(mutator.remembered_slots.items());
  mutator.remembered_slots.clear();
}

void Barrier::flush_overwritten(MutatorState& mutator) {
  shade(mutator.overwritten.items());
  mutator.overwritten.clear();
}

void Barrier::flush_written(MutatorState& mutator) {
  if (listener && !mutator.written.items().empty()) listener->take_stores(mutator, mutator.written.items());
  mutator.written.clear();
}

void Barrier::shade(std::span<const jd_value> values) const {
  std::array<size_t, tuning::buffered_values> words;
  size_t covered = 0, white = 0;
  for (const jd_value value : values) {
    words[covered] = space_.reservation.word_of(value);
    if (space_.snapshot.covers(words[covered]))
      __builtin_prefetch(space_.marks.data() + words[covered++] / 2);
  }
  for (const size_t word : std::span(words).first(covered)) {
    words[white] = word;
    white += !load_relaxed(space_.marks.data()[word / 2]);
  }
  space_.greys.add(std::span(words).first(white));
}

// A word at a time, reading each once: another thread's store may then lose a race, but cannot tear a
// reference or escape the barrier. Each piece lies within one word of the remembered set.
void Barrier::copy(MutatorState& mutator, const Word* holder, Slots to, const jd_value* from) {
  const Reservation& reservation = space_.reservation;
  const bool old = !reservation.is_young(holder), backward = to.data() > from;
  for (size_t left = to.size(); left > 0;) {
    const size_t edge = backward ? left : to.size() - left;
    const size_t bit = reservation.index_of(to.data() + edge) % 64;
    const size_t size = std::min(left, backward ? (bit + 63) % 64 + 1 : 64 - bit);
    const size_t first = backward ? edge - size : edge;
    const Slots piece = to.subspan(first, size);
    left -= size;

    jd_value values[64];
    for (size_t i = 0; i < size; ++i) values[i] = load_acquire(from[first + i]);
    if (old) {
      uint64_t young = 0;
      for (size_t i = 0; i < size; ++i) young |= uint64_t{reservation.may_be_young(values[i])} << i;
      const size_t shift = reservation.index_of(piece.data()) % 64;
      if (young) space_.remembered().add_among_64(piece.data() - shift, young << shift);
      if (listener) listener->expect_stores(piece.data() - shift, ~uint64_t{0} >> (64 - size) << shift);
      for (size_t i = 0; i < size && space_.candidates.is_open(); ++i)
        if (space_.candidates.holds(values[i])) list_slot(&piece[i], values[i]);
      if (saves_overwritten)
        for (const jd_value& slot : piece)
          add(mutator, mutator.overwritten, load_acquire(slot), &Barrier::flush_overwritten);
    }
    for (size_t i = 0; i < size; ++i) store_release(piece[i], values[i]);
  }
}

}  // namespace jackdaw
