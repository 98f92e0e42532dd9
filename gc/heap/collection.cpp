#include "gc/heap/collection.hpp"

#include "gc/heap/verify.hpp"

namespace jackdaw {
namespace {

void collect_minor(jd_heap& heap) {
  const RootSet& roots = heap.roots.gather(JD_MINOR);
  const double start_ms = heap.pause.elapsed_ms();
  heap.offload.before_minor();
  heap.minor.collect(roots, heap.policy.promotion());
  heap.offload.after_minor();
  heap.roots.after_collection(JD_MINOR);
  const double end_ms = heap.pause.elapsed_ms();
  heap.policy.after_minor(heap.pause.work, {.pause_ms = end_ms - heap.pause.start_ms,
                                            .copying_ms = end_ms - start_ms,
                                            .end_ms = end_ms,
                                            .mutators = heap.safepoints.count(),
                                            .roots = roots.looked_at});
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

}  // namespace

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

}  // namespace jackdaw
