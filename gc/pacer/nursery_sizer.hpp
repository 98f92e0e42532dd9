// How large the nursery should be, and whether to copy it at all. It sees only sizes and times.
//
// The nursery grows while pauses cost a noticeable share of the time. With a pause goal, it also shrinks
// until the usual copy takes well under the deadline. If most of even a small nursery survives, copying buys
// nothing: the next few are tenured untried, and more each time. That is pretenuring without allocation
// sites.
#pragma once

#include "gc/base/phases.hpp"
#include "gc/options/options.hpp"

namespace jackdaw {

class NurserySizer {
 public:
  explicit NurserySizer(const Options& options);

  size_t wanted_bytes() const { return wants_tenure() ? tenured_bytes() : wanted_; }
  size_t floor_bytes() const { return tuning::nursery_floor_per_worker * options_.usable_workers(); }
  Promotion promotion() const { return promote_all_left_ ? Promotion::nearly_all : Promotion::by_age; }

  // The share of the next nursery that may well be copied, and that is likely to become old.
  double survival_peak() const { return survival_peak_; }
  double promoted_share() const { return wants_tenure() ? 1 : promoted_share_; }

  bool wants_tenure() const { return tenures_left_ != 0; }
  void cancel_tenures() { tenures_left_ = 0; }

  // For when what has lately survived says nothing of what will.
  void forget_survival() {
    survival_peak_ = promoted_share_ = 0;
    promote_all_left_ = tenures_left_ = 0;
    survivor_bytes_ = 0;
  }

  // How long a copy may take. Infinite without a goal.
  double budget_ms(unsigned mutators, size_t fixed_roots) const;

  struct Minor {
    MinorOutcome outcome = MinorOutcome::copied;
    size_t nursery_bytes = 0, allocated_bytes = 0;  // what could have been allocated, and what was
    size_t copied_bytes = 0, kept_bytes = 0, promoted_bytes = 0;
    double copying_ms = 0;   // the part of the pause that a smaller nursery could shorten
    double pause_share = 0;  // of the time since the last pause ended
    unsigned mutators = 1;
    size_t fixed_roots = 0, old_bytes = 0;
    bool requested = false;  // by the program, and so without a deadline
  };
  void after_minor(const Minor& minor);

  // `dropped` says that most of a large heap has died.
  void after_old_collection(size_t old_bytes, bool dropped);

 private:
  size_t tenured_bytes() const { return std::max(tuning::tenured_nursery_bytes, 2 * floor_bytes()); }
  size_t largest(size_t old_bytes) const;
  void resize(const Minor& minor, double survival);
  void choose_promotion(const Minor& minor);
  void start_tenuring();

  const Options& options_;
  size_t base_bytes_;  // the size while little survives
  size_t wanted_, for_fixed_costs_ = tuning::free_nursery_bytes, survivor_bytes_ = 0;
  double survival_peak_ = 1, promoted_share_ = 0;
  bool has_copied_ = false;
  unsigned promote_all_left_ = 0, tenures_left_ = 0, next_tenures_ = 1;
};

}  // namespace jackdaw
