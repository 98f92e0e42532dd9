// Commits memory before it is needed and returns what is not, so that neither happens in a pause or under the
// heap's lock.
//
// As the heap grows, mutators queue the groups that this round of allocation and its collection will use, and
// a thread faults them in. A mutator does that itself for whatever a collection would need now. Committing
// changes no contents, so it is safe whoever has the memory by then. The first group has small pages until
// another is needed, so a program that barely allocates pays for no huge one.
//
// Memory that goes back leaves the pool under the lock, a few MiB at a time, and is returned without it. The
// thread is not an idle one, because the kernel holds locks of its own meanwhile. With one worker there is
// none, and mutators do its work.
#pragma once

#include "gc/heap/policy.hpp"
#include "gc/scheduler/background.hpp"

namespace jackdaw {

class Committer {
 public:
  Committer(Context& context, const Policy& policy, Mutex& heap_lock);

  // For a mutator that has taken a new buffer: first under the heap's lock, and then without it.
  struct Jobs {
    bool wake_thread = false, commit = false;
  };
  Jobs queue_ahead();
  void carry_out(Jobs jobs);

  // ---- Under the heap's lock ----
  // After a pause. Says whether so much memory is free that some should go back.
  bool plan_release();

  // Whether a copy might have to wait for memory that the kernel is still preparing.
  bool is_behind() const;

  // So that an object of this size finds its memory within `max-heap`.
  bool plan_room_for_large(size_t bytes);

  // Waits for the memory that is on its way out, and counts it as free.
  void finish_release();

  // ---- Without it ----
  bool has_memory_to_release() const { return is_releasing_.load(std::memory_order_relaxed); }
  void release_some();

  // False if there is no thread.
  bool wake_thread() { return has_thread_ && thread_.wake(); }
  void stop_thread() { thread_.stop(); }
  void forget_thread() {
    thread_.forget_thread();
    committing_ = 0;
  }

 private:
  static constexpr size_t keep_all = SIZE_MAX;

  void commit_tables(Span memory) const;
  bool commit_next();
  bool needs_queued_groups(size_t needed_regions) const;
  bool plan_room_for_regions(size_t count);
  std::optional<Space::Leaving> choose_memory();

  const Options& options_;
  Space& space_;
  WorkerPool& pool_;
  const Policy& policy_;
  Mutex& lock_;
  bool has_thread_;

  // The first region of each. It is filled under the heap's lock.
  StealQueue groups_{2 * tuning::warm_ahead_bytes / huge_page_bytes};
  std::atomic<size_t> committing_{0};

  size_t region_bytes_to_keep_ = keep_all, large_bytes_to_keep_ = keep_all;
  std::optional<Space::Leaving> leaving_;
  std::atomic<bool> is_releasing_{false}, is_in_kernel_{false}, has_released_{false};
  Background thread_;
  std::atomic<bool> first_group_is_small_;
};

}  // namespace jackdaw
