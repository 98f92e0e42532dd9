// The C API for threads and pauses.
#include <cerrno>

#include "gc/api/entry.hpp"
#include "gc/heap/assist.hpp"
#include "gc/heap/pause.hpp"

using namespace jackdaw;

jd_mutator* jd_attach(jd_heap* heap) noexcept {
  return or_zero([&]() -> jd_mutator* { return &heap->attach(); });
}

void jd_detach(jd_mutator* mutator) noexcept {
  if (mutator) MutatorState::of(mutator).heap.detach(MutatorState::of(mutator));
}

void jd_poll_slow(jd_mutator* mutator) noexcept {
  MutatorState& state = enter(mutator, "jd_poll");
  jd_heap& heap = state.heap;
  if (heap.safepoints.poll(state)) return;
  if (const Cause due = heap.due_cause.load(std::memory_order_relaxed); due != Cause::none)
    try_pause(state, {.cause = due});
  else if (heap.cycle.has_work())
    assist(state);
}

void jd_park(jd_mutator* mutator) noexcept {
  MutatorState& state = enter(mutator, "jd_park");
  if (state.is_parked()) fatal("jd_park: this thread is already parked");
  state.heap.safepoints.park(state);
}

void jd_unpark(jd_mutator* mutator) noexcept {
  const int saved = errno;
  MutatorState& state = MutatorState::of(mutator);
  if (!state.is_parked()) fatal("jd_unpark: this thread is not parked");
  state.heap.safepoints.unpark(state);
  errno = saved;
}

void jd_collect(jd_mutator* mutator, jd_collection kind) noexcept {
  run_pause(enter(mutator, "jd_collect"), {.cause = Cause::requested, .kind = kind});
}

void jd_disable_collection(jd_mutator* mutator) noexcept {
  MutatorState& state = enter(mutator, "jd_disable_collection");
  const HeapLock lock(state.heap);
  ++state.disablings;
  ++state.heap.disablings;
}

void jd_enable_collection(jd_mutator* mutator) noexcept {
  MutatorState& state = enter(mutator, "jd_enable_collection");
  const HeapLock lock(state.heap);
  if (state.disablings-- == 0) fatal("jd_enable_collection: this mutator has not disabled collection");
  --state.heap.disablings;
}
