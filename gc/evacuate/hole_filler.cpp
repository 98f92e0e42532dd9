#include "gc/evacuate/hole_filler.hpp"

namespace jackdaw {

void HoleFiller::keep(Span piece) {
  if (piece.words() < least_words(size_class_)) return;
  Bin& bin = bins_[bin_of(piece.words())];
  if (bin.count == bin.pieces.size()) return;
  bin.pieces[bin.count++] = piece;
  bins_in_use_ |= 1U << bin_of(piece.words());
}

Span HoleFiller::from_bins(size_t words) {
  for (uint32_t bins = bins_in_use_ >> bin_of(words) << bin_of(words); bins; bins &= bins - 1) {
    Bin& bin = bins_[std::countr_zero(bins)];
    if (bin.pieces[bin.count - 1].words() < words) continue;
    if (--bin.count == 0) bins_in_use_ ^= bins & -bins;
    return bin.pieces[bin.count];
  }
  return {};
}

// The holes are scattered, so each is fetched well before it is filled.
void HoleFiller::look_ahead() {
  while (ahead_end_ - ahead_first_ < ahead_.size() && unread_.words() != 0) {
    const Span hole = space_.holes.first_in(unread_);
    unread_.top = hole.end;
    if (hole.words() == 0) break;
    ahead_[ahead_end_++ % ahead_.size()] = hole;
    for (size_t word = 0; word < std::min(hole.words(), tuning::copy_ahead_words); word += line_words)
      __builtin_prefetch(hole.top + word, 1);
    if (space_.snapshot.is_marking()) __builtin_prefetch(&space_.marks.of(hole.top), 1);
  }
}

Span HoleFiller::next_hole() {
  for (look_ahead(); ahead_first_ == ahead_end_; look_ahead()) {
    const std::lock_guard guard(space_.refill_lock);
    const std::optional<RegionIndex> region = space_.take_holes(size_class_);
    if (!region) return {};
    unread_ = space_.reservation.region(*region);
  }
  return ahead_[ahead_first_++ % ahead_.size()];
}

Span HoleFiller::from_fresh(size_t least, size_t most) {
  if (fresh_.words() < least) {
    keep(fresh_);
    const std::lock_guard guard(space_.refill_lock);
    fresh_ = space_.reservation.region(space_.take_old_region(size_class_));
  }
  gave_fresh_ = true;
  Word* start = std::exchange(fresh_.top, fresh_.top + std::min(most, fresh_.words()));
  return {start, fresh_.top};
}

Span HoleFiller::exchange(Span rest, size_t words) {
  if (std::exchange(gave_fresh_, false))
    fresh_.top = rest.top;
  else
    keep(rest);

  Span hole = from_bins(words);
  for (size_t passed = 0; hole.words() < words; ++passed) {
    keep(hole);
    if (passed == tuning::holes_to_pass) return from_fresh(words, std::max(words, tuning::fresh_slice_words));
    hole = next_hole();
    if (!hole.top) return from_fresh(words, std::max(words, tuning::fresh_span_words));
  }
  space_.snapshot.mark_new(hole);
  return hole;
}

void HoleFiller::drop() {
  unread_ = fresh_ = {};
  ahead_first_ = ahead_end_;
  gave_fresh_ = false;
  for (; bins_in_use_; bins_in_use_ &= bins_in_use_ - 1) bins_[std::countr_zero(bins_in_use_)].count = 0;
}

}  // namespace jackdaw
