// When to collect, which way, and how much memory to keep. The caller holds the heap's lock.
//
// The nursery grows while that saves copying, up to what the pause goal allows at the measured speed and
// survival rate. The old generation may double between full collections. Near `max-heap` the nursery shrinks
// so that its copy reserve still fits; when too little is left for that, the nursery takes all the room and
// the next collection is full.
#pragma once

#include "gc/evacuate/minor_collector.hpp"
#include "gc/space/space.hpp"
#include "gc/telemetry/pause_record.hpp"

namespace jackdaw {

class Policy {
 public:
  Policy(const Options& options, const Space& space, unsigned workers);

  // ---- Between pauses ----
  size_t nursery_bytes() const { return nursery_; }
  size_t nursery_left() const { return saturating_minus(nursery_, allocated_); }
  void charge(size_t bytes) { allocated_ += bytes; }
  void refund(size_t bytes) { allocated_ = saturating_minus(allocated_, bytes); }

  // The free memory that allocation may take.
  size_t room() const { return saturating_minus(space_.free_bytes(), reserve_open_ ? 0 : emergency_bytes_); }

  // The free regions to keep committed, to allocate `more_bytes` and then collect without page faults.
  size_t regions_to_warm(size_t more_bytes) const;

  size_t external_bytes() const { return external_; }
  void adjust_external(int64_t bytes);
  bool external_pressure() const;

  // ---- In a pause ----
  // For a pause that allocation caused: the cause to log if it should be full, or null.
  const char* reason_for_full(const char* cause, double now_ms) const;
  // For an explicit minor collection: the same, once a nursery's worth has been allocated since it fell due.
  const char* overdue_full(double now_ms);
  Promotion promotion() const { return promote_all_left_ ? Promotion::all : Promotion::by_age; }
  size_t usable_bytes() const { return options_.max_heap - emergency_bytes_; }
  size_t live_bytes() const { return old_live_ + survivor_bytes_; }

  struct Minor {
    double pause_ms;
    double copying_ms;  // the part that a smaller nursery could shorten
    double end_ms;
    size_t mutators, roots;
  };
  void after_minor(const jd_work& work, const Minor& minor);
  void after_full(size_t live_bytes, double now_ms);

  // After a full collection: whether so little would be left beside `bytes` that the program would do little
  // but collect.
  bool exhausted_by(size_t bytes) const;

  // It opens after a failed allocation, until the next collection.
  enum class Reserve { held_back, open };
  void set_reserve(Reserve reserve);

  // Starts the next round of allocation.
  void set_nursery();

  // ---- After a pause ----
  size_t free_region_bytes_to_keep() const;
  size_t free_large_bytes_to_keep() const;

 private:
  size_t old_load() const { return old_live_ + space_.pin_waste_bytes + space_.kept_waste_bytes; }
  size_t largest_nursery() const;
  bool is_large(size_t live_bytes) const;
  bool should_check_for_shrinking(double now_ms) const;
  void measure_copy_rate(const jd_work& work, double copying_ms);
  void resize_nursery(double survival, double pause_share);
  void begin_round(double now_ms);

  const Options& options_;
  const Space& space_;
  unsigned workers_;

  size_t emergency_bytes_;
  bool reserve_open_ = false;

  size_t nursery_for_fixed_costs_ = tuning::free_nursery_bytes;
  size_t calm_nursery_;  // the size while little survives
  size_t wanted_nursery_, nursery_ = 0, allocated_ = 0;
  bool next_is_full_ = false;
  double survival_peak_ = 1, copy_rate_ = tuning::first_copy_rate, round_start_ms_ = 0;
  unsigned promote_all_left_ = 0;

  size_t old_live_ = 0, survivor_bytes_ = 0;
  size_t old_limit_, room_after_full_;

  size_t allocated_since_full_ = 0, allocated_while_due_ = 0;
  bool full_was_due_ = false;
  double last_full_ms_ = 0, shrink_patience_ = 1;

  size_t external_ = 0, external_low_ = 0, external_low_since_full_ = 0;
};

}  // namespace jackdaw
