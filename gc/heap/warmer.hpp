// Commits memory before it is needed, so that page faults stay out of pauses and, where they can, off the
// mutators.
//
// As the heap grows, mutators queue the groups that this round of allocation and its collection will use, and
// an idle worker faults them in. A mutator does that itself for whatever a collection would need now.
// Committing changes no contents, so it is safe whoever has the memory by then.
#pragma once

#include "gc/compact/full_collector.hpp"
#include "gc/heap/policy.hpp"

namespace jackdaw {

class Warmer {
 public:
  Warmer(Context& context, const Policy& policy, const FullCollector& full);

  struct Chores {
    bool wake_worker = false, commit = false;
  };

  // For a mutator that has taken a new buffer: first under the heap's lock, and then without it.
  Chores queue_ahead();
  void carry_out(Chores chores);

  // After memory has been returned.
  void forget_queued();

 private:
  bool commit_next();

  Space& space_;
  WorkerPool& pool_;
  const Policy& policy_;
  const FullCollector& full_;
  // The first region of each. It is filled under the heap's lock.
  StealQueue groups_{2 * tuning::warm_ahead_bytes / huge_page_bytes};
};

}  // namespace jackdaw
