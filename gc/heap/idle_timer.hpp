// Collects for a program that has stopped allocating, so that its dead memory goes back.
//
// A thread looks in once a second. If the program has run since the last cycle and no pause has come by
// itself, it starts a cycle and sees it through. It leads a pause only while every mutator is parked, since a
// program with one thread need not poll. Otherwise it asks the running ones to lead it, at their next poll.
#pragma once

#include "gc/scheduler/background.hpp"

struct jd_heap;

namespace jackdaw {

class IdleTimer {
 public:
  IdleTimer(jd_heap& heap, const CpuSet& cpus);

  // Once the heap is large enough to need it.
  void start() {
    if (thread_.idle()) thread_.wake();
  }
  void stop() { thread_.stop(); }
  void forget_thread() { thread_.forget_thread(); }

  // One look, as at this time. Returns how long to wait before the next. Tests call it, after stop().
  double look_in(double at_ms);

 private:
  bool is_cycle_due(double at_ms);
  void do_steps();

  jd_heap& heap_;
  uint64_t allocated_bytes_ = 0, activity_at_cycle_ = UINT64_MAX;
  double looked_ms_ = now_ms(), retry_ms_ = tuning::between_cycle_pauses_ms;
  Background thread_;
};

}  // namespace jackdaw
