#include "gc/heap/idle_timer.hpp"

#include "gc/heap/pause.hpp"

namespace jackdaw {

IdleTimer::IdleTimer(jd_heap& heap, const CpuSet& cpus)
    : heap_(heap), thread_({"jackdaw-timer", cpus}, [this, wait_ms = tuning::idle_look_ms]() mutable {
        if (!thread_.sleep(wait_ms)) return false;
        wait_ms = look_in(now_ms());
        return true;
      }) {}

// A running mutator may drop its data at any time, so it counts as activity.
bool IdleTimer::is_cycle_due(double at_ms) {
  const HeapLock lock(heap_);
  if (heap_.cycle.could_defragment()) return true;
  const uint64_t activity = heap_.safepoints.activity();
  if (activity == activity_at_cycle_ || !heap_.policy.is_due_when_idle(at_ms)) return false;
  activity_at_cycle_ = activity;
  return true;
}

// Idle threads are better, but the heap may have none.
void IdleTimer::do_steps() {
  Cycle& cycle = heap_.cycle;
  cycle.wake_thread();
  for (size_t steps = 0; steps < tuning::idle_steps && !cycle.a_thread_keeps_up(now_ms()); ++steps)
    if (!cycle.step({.end_ms = now_ms() + tuning::step_ms})) break;
  for (size_t batches = 0; batches < tuning::idle_steps && cycle.phase() == CyclePhase::sweeping; ++batches) {
    const HeapLock lock(heap_);
    cycle.catch_up(tuning::regions_per_adoption);
  }
}

double IdleTimer::look_in(double at_ms) {
  Cycle& cycle = heap_.cycle;
  const uint64_t allocated = heap_.stats().allocated_bytes;
  const double busy_bytes = (at_ms - std::exchange(looked_ms_, at_ms)) * tuning::busy_bytes_per_ms;
  if (static_cast<double>(allocated) >
      static_cast<double>(std::exchange(allocated_bytes_, allocated)) + busy_bytes)
    return tuning::idle_look_ms;  // its own pauses and assists will do

  if (cycle.is_running()) {
    do_steps();
    if (!cycle.is_ready_for_pause()) return tuning::between_cycle_pauses_ms;
  } else if (!is_cycle_due(at_ms)) {
    while (heap_.committer.has_memory_to_release()) heap_.committer.release_some();
    return tuning::idle_look_ms;
  }

  const Cause cause = cycle.is_running() ? Cause::cycle : Cause::shrink;
  if (try_pause_while_parked(heap_, {.cause = cause})) return retry_ms_ = tuning::between_cycle_pauses_ms;
  const bool answered = heap_.due_cause.exchange(cause, std::memory_order_relaxed) == Cause::none;
  heap_.safepoints.request_polls();
  return retry_ms_ =
             answered ? tuning::between_cycle_pauses_ms : std::min(2 * retry_ms_, tuning::idle_look_ms);
}

}  // namespace jackdaw
