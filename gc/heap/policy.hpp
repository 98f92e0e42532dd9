// Applies the decisions of pacer/ to this heap's memory: how much may be allocated before the next pause, and
// what that pause should do. The caller holds the heap's lock.
//
// Near `max-heap` the nursery shrinks so that its copy reserve still fits. When too little is left for that
// the heap is *cramped*: the nursery takes all the room, and only the end of a cycle or a full collection can
// help.
#pragma once

#include "gc/evacuate/minor_collector.hpp"
#include "gc/pacer/external_memory.hpp"
#include "gc/pacer/nepotism.hpp"
#include "gc/pacer/nursery_sizer.hpp"
#include "gc/pacer/pacer.hpp"

namespace jackdaw {

class Policy {
 public:
  Policy(const Options& options, const Space& space, const WeakObjects& weak, const PauseRecord& pause);

  ExternalMemory external;
  Nepotism nepotism;

  // ---- Between pauses ----
  size_t nursery_bytes() const { return nursery_; }
  size_t nursery_left() const { return saturating_minus(nursery_, allocated_); }
  void charge(size_t bytes) { allocated_ += bytes; }
  size_t charge_for_large(size_t bytes) const;
  void charge_large(size_t bytes) {
    const size_t charged = charge_for_large(bytes);
    charge(charged);
    allocated_before_ += bytes - charged;
    large_allocated_ += bytes;
  }
  void refund(size_t bytes) { allocated_ = saturating_minus(allocated_, bytes); }

  // For what the next pause must look at whatever its deadline, in units of one ephemeron. Says whether there
  // is so much that it should come now.
  bool charge_entries(size_t entries) { return (entries_ += entries) >= most_entries_; }

  // The free memory that allocation may take.
  size_t room() const { return saturating_minus(space_.free_bytes(), reserve_open_ ? 0 : emergency_bytes_); }
  bool is_cramped() const { return cramped_; }

  // The free regions to keep committed, to allocate `more_bytes` and then collect without page faults.
  size_t regions_to_warm(size_t more_bytes) const;

  bool external_calls_for_pause() const { return external.calls_for_pause(space_.committed_bytes()); }
  double external_steps() const { return external.old_steps(space_.committed_bytes(), old_live_); }

  // For a cycle that is marking.
  Pacer::Pace pace(size_t marked_bytes) const;

  // ---- In a pause ----
  // Why the old generation should be collected, before a large object of this size is made.
  Cause reason_to_collect_old(size_t large_bytes) const;
  // The roots that only a full collection reads all at once.
  void set_skipped_roots(size_t count) { skipped_roots_ = count; }
  // If not, the collection is a full one.
  bool prefers_cycle() const;
  // For a cramped heap: whether a cycle that starts now could do better than the last.
  bool deserves_fresh_cycle() const;
  // For an explicit minor collection: a reason that has waited for a nursery's worth of allocation.
  Cause overdue(Cause reason);

  bool expects_survivors() const { return sizer_.survival_peak() > tuning::notable_survival; }
  bool wants_tenure(size_t held_objects) const;

  // Whether this pause may evacuate old regions too.
  bool admit_batch(Cause cause);
  bool is_next_cycle_due() const { return space_.holes_will_do() && pacer_.is_next_due(usage()); }

  Promotion promotion() const {
    return nepotism.is_wary() && (is_probing_ || sizer_.promotion() == Promotion::by_age)
               ? Promotion::by_age_alone
               : sizer_.promotion();
  }
  double copy_budget_ms(unsigned mutators, size_t fixed_roots) const {
    return sizer_.budget_ms(mutators, fixed_roots);
  }
  size_t old_room() const { return pacer_.room_below_limit(usage()); }
  size_t usable_bytes() const { return options_.max_heap - emergency_bytes_; }
  size_t live_bytes() const { return old_live_ + survivor_bytes_; }

  // It fills in the sizes and the pause's share. `batch_bytes` were old before the pause.
  void after_minor(NurserySizer::Minor minor, size_t batch_bytes);

  // While this is set the nursery is small, and is copied: for a test of nepotism, or so that a mirror
  // catches up.
  void set_probing(bool probing) { is_probing_ = probing; }

  void forget_survival() { sizer_.forget_survival(); }

  // Instead of a minor collection, if the young objects may pile up for another round.
  bool can_skip_minor() const;
  void skip_minor();

  struct Survivors {
    size_t live_bytes, revived_bytes;  // the second are part of the first
  };
  void start_cycle() { has_tried_cycle_ = cramped_; }
  void start_old_collection();
  void start_sweeping() { pacer_.start_sweeping(usage()); }
  void end_cycle(Survivors survivors, double cpu_ms);
  void end_full(Survivors survivors);

  // After a full collection: whether so little would be left beside `bytes` that the program would do little
  // but collect.
  bool exhausted_by(size_t bytes) const;

  // It opens after a failed allocation, until the next collection.
  enum class Reserve { held_back, open };
  void set_reserve(Reserve reserve);

  // Starts the next round of allocation.
  void set_nursery();

  // For a heap that is cramped while a cycle runs, which will need the last free regions.
  void close_nursery() { nursery_ = 0; }

  // ---- After a pause ----
  struct FreeBytes {
    size_t regions, large;
  };
  FreeBytes free_bytes_to_keep() const;

  // For the idle timer.
  bool has_memory_to_spare() const;
  bool is_due_when_idle(double at_ms) const;

 private:
  Usage usage() const;
  bool is_worth_a_cycle() const;
  void begin_round();

  const Options& options_;
  const Space& space_;
  const WeakObjects& weak_;
  const PauseRecord& pause_;

  size_t emergency_bytes_;
  bool reserve_open_ = false, cramped_ = false, had_finalizers_ = false;
  bool has_tried_cycle_ = false;  // since it has been cramped
  bool is_probing_ = false;
  size_t skipped_bytes_ = 0;  // allocated in the rounds that no minor collection has ended
  size_t nursery_ = 0, allocated_ = 0, allocated_before_ = 0;
  size_t large_allocated_ = 0, large_round_bytes_ = 0;  // in this round and the last
  size_t entries_ = 0, most_entries_, skipped_roots_ = 0;
  double round_start_ms_ = 0, next_batch_ms_ = 0;

  size_t old_live_ = 0, survivor_bytes_ = 0, old_live_at_start_ = 0, revived_bytes_ = 0;
  size_t room_after_full_, allocated_while_due_ = 0;
  bool was_due_ = false;

  // As they were when each of the last two collections of the old generation ended.
  struct Totals {
    size_t allocated_bytes = 0, intake_bytes = 0, large_intake_bytes = 0;
  };
  std::array<Totals, 2> totals_{};

  NurserySizer sizer_{options_};
  Pacer pacer_{options_, usage()};
};

}  // namespace jackdaw
