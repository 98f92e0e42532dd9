#include "gc/heap/pause.hpp"

#include <jackdaw/heap.hpp>
#include <utility>

#include "gc/base/error.hpp"
#include "gc/heap/assist.hpp"
#include "gc/heap/collection.hpp"

namespace jackdaw {
namespace {

void begin(jd_heap& heap, const PauseRequest& request) {
  PauseRecord& pause = heap.pause;
  pause.begin(request.cause);
  pause.start_ms = heap.safepoints.requested_ms() - pause.birth_ms;
  pause.safepoint_ms = pause.end_phase(PausePhase::safepoint);
  pause.last_thread = heap.safepoints.last_thread();
  pause.cpu_ms = -thread_cpu_ms();
  heap.scheduler.pool.begin_pause();
  heap.cycle.leave_cpus_to(heap.safepoints.stopped_count());
  for (const auto& mutator : heap.safepoints.mutators()) heap.retire_all(*mutator);
  heap.due_cause.store(Cause::none, std::memory_order_relaxed);
}

void finish(jd_heap& heap) {
  PauseRecord& pause = heap.pause;
  jd_stats& totals = heap.totals;
  size_t scratch_bytes = 0;
  for (TraceWorker& worker : heap.context.workers) {
    pause.work += std::exchange(worker.work, {});
    scratch_bytes += worker.stack.bytes();
  }
  heap.scheduler.queues.report(pause.work);
  const auto [workers, helper_cpu_ms] = heap.scheduler.pool.end_pause();
  pause.workers = workers;
  pause.cpu_ms += thread_cpu_ms() + helper_cpu_ms;
  pause.live_bytes = heap.policy.live_bytes();
  pause.committed_bytes = heap.space.committed_bytes();
  pause.cycle_phase = name_of(heap.cycle.phase());
  const auto since_last_pause = [](double total_ms, uint64_t& reported_ns) {
    const auto total_ns = static_cast<uint64_t>(total_ms * 1e6);
    return static_cast<double>(total_ns - std::exchange(reported_ns, total_ns)) / 1e6;
  };
  pause.assist_ms = since_last_pause(heap.assist_ms, totals.assist_ns);
  pause.stall_ms = since_last_pause(heap.stall_ms, totals.stall_ns);
  pause.pause_ms = pause.elapsed_ms() - pause.start_ms;

  totals.cycles += pause.cycle != nullptr;
  totals.tenures += pause.tenured;
  totals.undone_copies += pause.undone;
  ++(pause.kind == JD_MINOR ? totals.minor_count : totals.full_count);
  totals.work += pause.work;
  totals.scratch_bytes = std::max(totals.scratch_bytes, scratch_bytes);
  totals.total_pause_ms += pause.pause_ms;
  totals.max_pause_ms = std::max(totals.max_pause_ms, pause.pause_ms);
  totals.last_pause_ms = pause.pause_ms;

  // The program gets to catch up before it is asked for anything more.
  const double end_ms = pause.birth_ms + pause.start_ms + pause.pause_ms;
  heap.next_cycle_pause_ms.store(end_ms + tuning::between_cycle_pauses_ms, std::memory_order_relaxed);
  heap.last_pause_was_long.store(pause.kind == JD_FULL || pause.pause_ms > tuning::between_cycle_pauses_ms,
                                 std::memory_order_relaxed);
  for (const auto& mutator : heap.safepoints.mutators()) {
    mutator->next_assist_ms =
        end_ms + std::min(pause.pause_ms, tuning::longest_rest_ms) * heap.cycle.rest_after_assist() / 2;
    if (heap.timeline.is_on() && mutator->stopped_ms != 0)
      heap.timeline.add_stop(mutator->thread_id, mutator->stopped_ms, end_ms);
  }
}

// What a large full collection has grown, a smaller heap will not need.
void release_worklists(jd_heap& heap) {
  for (TraceWorker& worker : heap.context.workers) worker.stack.release();
  heap.minor.release_logs();
  heap.full.release_lists();
}

void report(jd_heap& heap) noexcept {
  try {
    heap.log.write(heap.pause);
    heap.timeline.write(heap.pause);
  } catch (const std::bad_alloc&) {
    warn("a pause is missing from the log or the trace, as the system refused memory");
  }
}

// The mutators have stopped, and the caller holds the heap's lock.
PauseResult work(jd_heap& heap, const PauseRequest& request) {
  begin(heap, request);
  const PauseResult result = collect(heap, request);
  heap.offload.end_pause();
  heap.publish_barrier();
  // Until a cycle ends, the policy does not know how much of what it has freed will be needed again.
  if (heap.cycle.phase() < CyclePhase::sweeping && heap.committer.plan_release() &&
      heap.pause.kind == JD_FULL)
    release_worklists(heap);
  finish(heap);
  return result;
}

}  // namespace

PauseResult try_pause(MutatorState& mutator, const PauseRequest& request) noexcept {
  jd_heap& heap = mutator.heap;
  if (!heap.may_collect()) {
    heap.due_cause.store(Cause::none, std::memory_order_relaxed);
    return PauseResult::disabled;
  }
  if (heap.last_pause_was_long.load(std::memory_order_relaxed)) heap.lock.let_sleepers_in();
  if (!heap.safepoints.stop(mutator)) return PauseResult::sat_out_another;
  if (!heap.may_collect()) {  // a mutator has disabled it on its way to the safepoint
    heap.safepoints.resume();
    return PauseResult::disabled;
  }
  std::optional<HeapLock> lock(std::in_place, heap);
  const PauseResult result = work(heap, request);
  heap.offload.after_pause();
  const auto callback = heap.callback;
  void* context = heap.callback_context;
  const bool needs_timer = heap.policy.has_memory_to_spare();
  lock.reset();  // first: every mutator needs it for a buffer, and waking the ones that sleep takes a while
  heap.safepoints.resume();

  // The other mutators run again, but no pause can start until this one next polls.
  heap.cycle.wake_thread();
  if (request.kind != JD_FULL && heap.committer.has_memory_to_release()) heap.committer.wake_thread();
  if (needs_timer) heap.idle_timer.start();
  report(heap);
  for (; !heap.unannounced.empty(); heap.unannounced.pop_front())
    if (callback) callback(&heap.unannounced.front(), context);
  if (callback) callback(&heap.pause, context);
  return result;
}

// The embedder's callback runs only on the embedder's threads, so it hears of this pause with the next.
bool try_pause_while_parked(jd_heap& heap, const PauseRequest& request) noexcept {
  if (!heap.safepoints.stop_if_all_parked()) return false;
  if (!heap.may_collect()) {
    heap.safepoints.resume();
    return false;
  }
  const HeapLock lock(heap);
  work(heap, request);
  heap.offload.after_pause();
  report(heap);
  try {
    if (heap.callback) heap.unannounced.push_back(heap.pause);
  } catch (const std::bad_alloc&) {
    warn("the callback will miss a pause, as the system refused memory");
  }
  heap.safepoints.resume();
  return true;
}

PauseResult run_pause(MutatorState& mutator, const PauseRequest& request) noexcept {
  PauseResult result = PauseResult::sat_out_another;
  while (result == PauseResult::sat_out_another) result = try_pause(mutator, request);
  if (request.kind == JD_FULL) release_memory(mutator);
  return result;
}

void walk(MutatorState& mutator, FullCollector::Inspector inspect) {
  const PauseResult result = run_pause(mutator, {.cause = Cause::walk, .kind = JD_FULL, .inspect = inspect});
  if (result == PauseResult::disabled) throw Error("the heap cannot be walked while collection is disabled");
  if (result != PauseResult::done) throw std::bad_alloc();
}

}  // namespace jackdaw
