// Empties sparse old regions, a batch in each minor pause.
//
// Holes normally get filled by promotion. Those that it does not need, or cannot use because sizes have
// shifted, hold memory that only this gives back. At a snapshot the sparsest such regions become candidates.
// Once the cycle has swept, a pause makes a few of them young again and remembers their listed slots. The
// minor collection then moves them as it would any survivors, and can be undone as usual.
#pragma once

#include "gc/mutator/barrier.hpp"

namespace jackdaw {

class Evacuation {
 public:
  Evacuation(const Options& options, Space& space, const Barrier& barrier)
      : options_(options), space_(space), barrier_(barrier) {}

  // Whether that alone is worth a cycle. `room_bytes` is how much the old generation may grow before the
  // next.
  bool is_worth_a_cycle(size_t room_bytes) const;

  // As a cycle starts, and at its snapshot. If one that is wanted achieves little, the next is not worth it.
  void begin(size_t room_bytes);
  void choose_candidates(size_t room_bytes);

  bool is_done() const { return next_ == space_.candidates.count(); }

  // Before a minor collection. Makes at most `most_regions` young, and returns their live bytes.
  size_t take_batch(size_t most_regions);

  // If they have been tenured where they are.
  void give_up_batch() { emptied_ -= batch_regions_; }

  // Leaves the rest where they are, which does not count against the next.
  void cut_short();

  // With every seat held.
  void end();

 private:
  size_t unneeded_bytes(SizeClass size_class, size_t room_bytes) const;
  size_t unneeded_bytes(size_t room_bytes) const;
  size_t make_young(size_t number);

  const Options& options_;
  Space& space_;
  const Barrier& barrier_;
  size_t next_ = 0, emptied_ = 0, batch_regions_ = 0;
  bool is_wanted_ = false, was_cut_short_ = false, last_one_failed_ = false;
};

}  // namespace jackdaw
