// What the functions of the C API have in common.
#pragma once

#include <exception>
#include <jackdaw/heap.hpp>

#include "gc/base/error.hpp"
#include "gc/heap/verify.hpp"

namespace jackdaw {

// The mutator that was passed to `call`, checked under `verify=on`.
inline MutatorState& enter(jd_mutator* mutator, const char* call) {
  if (!mutator) fatal("%s: the mutator is null, so this thread is not attached. Call jd_attach first", call);
  MutatorState& state = MutatorState::of(mutator);
  if (state.heap.options.verifies()) verify_thread(state, call);
  return state;
}

// The same with an object.
inline jd_heap& enter(jd_mutator* mutator, const jd_object* object, const char* call) {
  jd_heap& heap = enter(mutator, call).heap;
  if (heap.options.verifies()) verify_object(heap, object, call);
  return heap;
}

// Empties a mutator's buffers if this one is full.
template <class Buffer>
void make_room(MutatorState& mutator, const Buffer& buffer) {
  if (!buffer.full()) return;
  const HeapLock lock(mutator.heap);
  mutator.heap.flush_buffers(mutator);
}

inline jd_type or_too_many(jd_type type) {
  if (type == JD_NO_TYPE) throw Error("too many types: the last is number " + std::to_string(JD_MAX_TYPE));
  return type;
}

// For a call that can report failure: an exception becomes the last error and a result of zero.
template <class Action>
auto or_zero(Action action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    set_last_error(tables_refused);
  } catch (const std::exception& error) {
    set_last_error(error.what());
  }
  return {};
}

}  // namespace jackdaw
