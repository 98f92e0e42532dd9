#include "gc/heap/assist.hpp"

#include "gc/heap/pause.hpp"

namespace jackdaw {
namespace {

// Lends this CPU to the thread that has the work.
void sleep_for_a_step(MutatorState& mutator) {
  mutator.heap.safepoints.park(mutator);
  const timespec step{0, static_cast<long>(tuning::step_ms * 1e6)};
  nanosleep(&step, nullptr);
  mutator.heap.safepoints.unpark(mutator);
}

// How many times as long as a step the mutator should then run. Empty if it need not do one.
std::optional<double> rest_after_step(jd_heap& heap, double at_ms) {
  if (heap.cycle.lags()) return heap.cycle.rest_after_assist();
  if (heap.cycle.a_thread_keeps_up(at_ms)) return std::nullopt;
  const bool urgent = heap.tenure.has_work() || heap.cycle.phase() > CyclePhase::marking;
  return urgent ? 1 : tuning::leisurely_rest;
}

}  // namespace

void assist(MutatorState& mutator) {
  jd_heap& heap = mutator.heap;
  Cycle& cycle = heap.cycle;
  heap.barrier.let_young_holders_skip(mutator);
  if (heap.options.stress) {  // no clock, so that a seed repeats
    const Stopwatch stopwatch(heap.assist_ms);
    cycle.step({.end_ms = INFINITY, .turns = 1});
    return;
  }

  const double start_ms = now_ms();
  if (start_ms < mutator.next_assist_ms) return;
  if (cycle.is_ready_for_pause() && heap.may_collect() &&
      start_ms >= heap.next_cycle_pause_ms.load(std::memory_order_relaxed)) {
    try_pause(mutator, {.cause = Cause::cycle});
    return;
  }
  const std::optional<double> rest = cycle.has_work() ? rest_after_step(heap, start_ms) : std::nullopt;
  bool worked = rest && cycle.step({.end_ms = start_ms + tuning::step_ms});
  if (worked) {
    cycle.wake_thread();
  } else if (heap.committer.has_memory_to_release() && !heap.committer.wake_thread()) {
    heap.committer.release_some();
    worked = true;
  } else if (cycle.lags() && !cycle.is_ready_for_pause() &&
             (cycle.rest_after_assist() < tuning::rest_to_stall || !cycle.a_thread_keeps_up(start_ms))) {
    sleep_for_a_step(mutator);
  } else {
    return;
  }
  const double end_ms = now_ms();
  (worked ? heap.assist_ms : heap.stall_ms).fetch_add(end_ms - start_ms, std::memory_order_relaxed);
  mutator.next_assist_ms = end_ms + std::min(end_ms - start_ms, tuning::longest_rest_ms) * rest.value_or(1);
}

// Pauses are reported as such, and not as part of the stall.
void wait_for_cycle(MutatorState& mutator, size_t wanted_bytes) {
  jd_heap& heap = mutator.heap;
  Cycle& cycle = heap.cycle;
  while (cycle.is_running() && heap.may_collect()) {
    if (jd_should_poll(&mutator)) heap.safepoints.poll(mutator);
    bool worked = false;
    {
      const Stopwatch stopwatch(heap.stall_ms);
      cycle.wake_thread();
      worked = cycle.step({.end_ms = now_ms() + tuning::step_ms});
      const HeapLock lock(heap);
      cycle.catch_up(tuning::regions_per_adoption);
      if (heap.policy.room() >= wanted_bytes) return;
    }
    const CyclePhase before = cycle.phase();
    if (cycle.is_ready_for_pause()) try_pause(mutator, {.cause = Cause::cycle});
    if (worked || cycle.phase() != before || before == CyclePhase::preparing) continue;
    const Stopwatch stopwatch(heap.stall_ms);
    sleep_for_a_step(mutator);
  }
}

void release_memory(MutatorState& mutator) {
  jd_heap& heap = mutator.heap;
  if (!heap.committer.has_memory_to_release()) return;
  heap.safepoints.park(mutator);
  {
    const Stopwatch stopwatch(heap.assist_ms);
    while (heap.committer.has_memory_to_release()) heap.committer.release_some();
  }
  heap.safepoints.unpark(mutator);
}

}  // namespace jackdaw
