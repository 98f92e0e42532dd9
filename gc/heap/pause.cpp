#include "gc/heap/pause.hpp"

#include <utility>

#include "gc/heap/collection.hpp"

namespace jackdaw {
namespace {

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
