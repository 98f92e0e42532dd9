// Tenure: makes every young object old where it is, without reading a root or, but for large and pinned ones,
// an object. So one mechanism bounds a jump in survival, a huge young array, a flood of remembered slots and
// a deep stack that is all new.
//
// It leaves two jobs for steps. The headers still say young, and must be relabelled; until then the barrier
// skips nothing. And the remembered set, if it was large, has been swapped for the spare and must be cleaned.
#pragma once

#include "gc/mutator/barrier.hpp"
#include "gc/scheduler/steal_queue.hpp"

namespace jackdaw {

class Tenure {
 public:
  Tenure(Space& space, Barrier& barrier) : space_(space), barrier_(barrier) {}

  // In a pause. Returns the bytes that have become old.
  size_t promote_nursery();

  // In each pause: hands the steps more of what a huge nursery has left.
  void refill_queue();

  // In a pause that holds every seat.
  void finish_relabelling();

  // How many words have been left for relabelling so far, and whether the first `words` are done. The second
  // is exact only while no step runs.
  size_t queued_words() const { return queued_words_; }
  bool has_relabelled(size_t words) const { return queued_words_ - barrier_.stale_words >= words; }

  // For the verifier, while no step runs.
  bool will_relabel(const Word* object) const;
  bool will_relabel_snapshot() const;

  // ---- From any thread that holds a seat ----
  bool has_work() const { return spans_.size() != 0 || spare_state_ == Spare::dirty; }

  // False if there was nothing to do.
  bool advance() { return relabel_some() || clean_some(); }

 private:
  enum class Spare { clean, dirty, being_cleaned };

  bool try_to_put_off(Span span);
  bool any_span(FunctionRef<bool(Span)> test) const;
  void forget_remembered_slots();
  bool relabel_some();
  bool clean_some();

  Space& space_;
  Barrier& barrier_;
  StealQueue spans_{tuning::spans_to_relabel};  // each as a range task
  Vector<uint64_t> backlog_;                    // those that have yet to fit there, in order
  size_t queued_words_ = 0;

  std::atomic<Spare> spare_state_{Spare::clean};  // its changes publish the next two members
  RememberedSet* spare_ = nullptr;
  std::array<Span, 2> uncleaned_;
};

}  // namespace jackdaw
