// The C API for coroutines.
#include "gc/heap/coroutines.hpp"

#include "gc/api/entry.hpp"

using namespace jackdaw;

namespace {

Coroutine with_owner(Coroutine coroutine, jd_heap& heap, jd_object* owner, size_t slot, const char* call) {
  if (!owner) return coroutine;
  if (heap.options.verifies()) verify_write(heap, owner, call, slot, 1);
  coroutine.owner = heap.space.reservation.reference_to(words_of(owner));
  coroutine.slot = slot;
  return coroutine;
}

// The caller holds the heap's lock.
void suspend(MutatorState& mutator, Coroutine coroutine, jd_object* owner, size_t slot, const char* call) {
  jd_heap& heap = mutator.heap;
  coroutine = with_owner(coroutine, heap, owner, slot, call);
  if (owner && jd_load(owner, slot) != 0) fatal("%s: slot %zu of the owner does not hold zero", call, slot);
  heap.charge_entries(mutator, heap.roots.coroutines.suspend(coroutine));
}

}  // namespace

void jd_suspend_stack(jd_mutator* mutator, jd_stack* stack, jd_object* owner, size_t slot) noexcept {
  MutatorState& state = enter(mutator, __func__);
  const HeapLock lock(state.heap);
  if (!state.heap.roots.stacks.suspend(stack)) fatal("jd_suspend_stack: the stack is not running");
  suspend(state, {.stack = stack}, owner, slot, __func__);
}

void jd_resume_stack(jd_mutator* mutator, jd_stack* stack, jd_object* owner, size_t slot) noexcept {
  MutatorState& state = enter(mutator, __func__);
  const HeapLock lock(state.heap);
  wake_coroutine(state, with_owner({.stack = stack}, state.heap, owner, slot, __func__), __func__);
  state.heap.roots.stacks.run(stack, state);
}

jd_frame* jd_suspend_frames(jd_mutator* mutator, jd_object* owner, size_t slot) noexcept {
  MutatorState& state = enter(mutator, __func__);
  if (!mutator->frames) return nullptr;
  const HeapLock lock(state.heap);
  suspend(state, {.frames = mutator->frames}, owner, slot, __func__);
  return std::exchange(mutator->frames, nullptr);
}

void jd_resume_frames(jd_mutator* mutator, jd_frame* frames, jd_object* owner, size_t slot) noexcept {
  MutatorState& state = enter(mutator, __func__);
  if (!frames) return;
  const HeapLock lock(state.heap);
  wake_coroutine(state, with_owner({.frames = frames}, state.heap, owner, slot, __func__), __func__);
  jd_frame* oldest = frames;
  while (oldest->older) oldest = oldest->older;
  oldest->older = std::exchange(mutator->frames, frames);
}

void jd_remove_frames(jd_mutator* mutator, jd_frame* frames) noexcept {
  jd_heap& heap = enter(mutator, __func__).heap;
  const HeapLock lock(heap);
  if (frames) heap.roots.coroutines.take(frames);
}
