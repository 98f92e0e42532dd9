#include "gc/pause.hpp"

#include <utility>

#include "gc/verify.hpp"

namespace jackdaw {
namespace {

void collect_minor(jd_heap& heap) {
  const double start_ms = heap.pause.elapsed_ms();
  heap.offload.before_minor();
  heap.minor.collect(heap.roots.gather(JD_MINOR), heap.policy.promotion());
  heap.offload.after_minor();
  heap.roots.after_collection(JD_MINOR);
  const double end_ms = heap.pause.elapsed_ms();
  heap.policy.set_mutators(heap.safepoints.count());
  heap.policy.after_minor(heap.pause.work, end_ms - start_ms, end_ms);
  heap.pause.kind = JD_MINOR;
  heap.pause.end_phase("sweep");
}

void collect_full(jd_heap& heap, const PauseRequest& request) {
  const size_t usable = saturating_minus(heap.policy.usable_bytes(), request.large_bytes);
  Accelerator* device = heap.offload.before_full();
  const size_t live = heap.full.collect(heap.roots.gather(JD_FULL), usable, request.inspect, device);
  heap.offload.after_full(live);
  heap.roots.after_collection(JD_FULL);
  heap.policy.after_full(live, heap.pause.elapsed_ms());
  heap.pause.kind = JD_FULL;
  heap.pause.end_phase("sweep");
}

// Stress moves old objects too. In a larger heap it does so less often, to keep the cost of each allocation
// bounded.
bool stress_wants_full(const jd_heap& heap) {
  const uint64_t pauses = heap.totals.minor_count + heap.totals.full_count;
  return pauses % (1 + heap.policy.live_bytes() / tuning::stress_full_bytes) == 0;
}

void verify_if_asked(jd_heap& heap, const char* when) {
  if (!heap.options.verifies()) return;
  verify_heap(heap, when);
  heap.pause.end_phase("verify");
}

// A minor collection if that will do, and a full one if not, or if it leaves too little room.
PauseResult collect(jd_heap& heap, const PauseRequest& request) {
  Policy& policy = heap.policy;
  const char* reason = request.kind ? nullptr : policy.reason_for_full(request.cause, heap.pause.start_ms);
  if (reason) heap.pause.cause = reason;
  // Explicit minor collections keep the nursery from filling, and must not put off full ones for ever.
  if (request.kind == JD_MINOR)
    heap.due_cause.store(policy.overdue_full(heap.pause.start_ms), std::memory_order_relaxed);

  verify_if_asked(heap, "before a collection");
  if (request.kind != JD_FULL && !reason && MinorCollector::affordable_workers(heap.space, 1) != 0) {
    collect_minor(heap);
    verify_if_asked(heap, "after a minor collection");
    policy.set_nursery();
    const bool stressed = request.stress && stress_wants_full(heap);
    if (!stressed && (!request.allocate || request.allocate())) return PauseResult::done;
  }

  collect_full(heap, request);
  heap.due_cause.store(nullptr, std::memory_order_relaxed);
  verify_if_asked(heap, "after a full collection");
  policy.set_nursery();
  if (!request.allocate || (!policy.exhausted_by(request.large_bytes) && request.allocate()))
    return PauseResult::done;
  policy.set_reserve(Policy::Reserve::open);
  return PauseResult::out_of_memory;
}

void begin(jd_heap& heap, const PauseRequest& request) {
  PauseRecord& pause = heap.pause;
  pause.begin(request.cause);
  pause.start_ms = heap.safepoints.requested_ms() - pause.birth_ms;
  pause.safepoint_ms = pause.end_phase("safepoint");
  pause.last_thread = heap.safepoints.last_thread();
  pause.cpu_ms = -thread_cpu_ms();
  heap.scheduler.pool.begin_pause();
  for (const auto& mutator : heap.safepoints.mutators()) heap.retire_all(*mutator);
  heap.space.eden = {};
  heap.due_cause.store(nullptr, std::memory_order_relaxed);
}

void finish(jd_heap& heap) {
  PauseRecord& pause = heap.pause;
  jd_stats& totals = heap.totals;
  size_t scratch_bytes = 0;
  for (TraceWorker& worker : heap.context.workers) {
    pause.work += std::exchange(worker.work, {});
    scratch_bytes += worker.stack.bytes();
  }
  heap.scheduler.report(pause.work);
  const auto [workers, helper_cpu_ms] = heap.scheduler.pool.end_pause();
  pause.workers = workers;
  pause.cpu_ms += thread_cpu_ms() + helper_cpu_ms;
  pause.live_bytes = heap.policy.live_bytes();
  pause.committed_bytes = heap.space.committed_bytes();
  pause.pause_ms = pause.elapsed_ms() - pause.start_ms;

  ++(pause.kind == JD_MINOR ? totals.minor_count : totals.full_count);
  totals.work += pause.work;
  totals.scratch_bytes = std::max(totals.scratch_bytes, scratch_bytes);
  totals.total_pause_ms += pause.pause_ms;
  totals.max_pause_ms = std::max(totals.max_pause_ms, pause.pause_ms);
  totals.last_pause_ms = pause.pause_ms;

  if (!heap.timeline.is_on()) return;
  for (const auto& mutator : heap.safepoints.mutators())
    if (mutator->stopped_ms != 0)
      heap.timeline.add_span("mutator " + std::to_string(mutator->thread_id), "stopped", mutator->stopped_ms,
                             pause.birth_ms + pause.start_ms + pause.pause_ms);
}

void return_memory(jd_heap& heap) {
  if (!heap.space.release(heap.policy.free_region_bytes_to_keep(), heap.policy.free_large_bytes_to_keep()))
    return;
  heap.warmer.forget_queued();
  heap.full.release_tables();
  for (TraceWorker& worker : heap.context.workers) {
    worker.stack.release();
    worker.reached = {};
  }
}

}  // namespace

PauseResult try_pause(MutatorState& mutator, const PauseRequest& request) noexcept {
  jd_heap& heap = mutator.heap;
  if (!heap.safepoints.stop(mutator)) return PauseResult::sat_out_another;
  std::unique_lock guard(heap.lock);
  begin(heap, request);
  const PauseResult result = collect(heap, request);
  heap.offload.end_pause();
  finish(heap);
  heap.safepoints.resume();

  // The other mutators run again, but no pause can start until this one next polls.
  heap.offload.after_pause();
  return_memory(heap);
  const auto callback = heap.callback;
  void* context = heap.callback_context;
  guard.unlock();
  heap.log.write(heap.pause);
  heap.timeline.write(heap.pause);
  if (callback) callback(&heap.pause, context);
  return result;
}

void run_pause(MutatorState& mutator, const PauseRequest& request) noexcept {
  while (try_pause(mutator, request) == PauseResult::sat_out_another) {
  }
}

}  // namespace jackdaw
