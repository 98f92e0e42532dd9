// All that a heap keeps for one attached thread. The inline fast paths see only its jd_mutator part.
#pragma once

#include <pthread.h>

#include <optional>

#include "gc/mutator/local_buffer.hpp"
#include "gc/mutator/native_stack.hpp"
#include "gc/space/pinned_space.hpp"

namespace jackdaw {

using StoreBuffer = LocalBuffer<const jd_value*, tuning::buffered_slots>;

// An entry of a weak array.
struct WeakSlot {
  Word* array;
  size_t index;
};

struct alignas(cache_line) MutatorState : jd_mutator {
  explicit MutatorState(jd_heap& owner) : jd_mutator{}, heap(owner) { roots.previous = roots.next = &roots; }

  static MutatorState& of(jd_mutator* mutator) { return *static_cast<MutatorState*>(mutator); }

  bool is_parked() const { return status.load(std::memory_order_relaxed) & parked; }

  // Sends allocation to its slow path. From any thread.
  void clear_limits() {
    store_release(limit, nullptr);
    store_release(odd_limit, nullptr);
  }

  // Before its thread stops or parks.
  void capture_native_stack() {
    if (native_stack) native_stack->capture();
  }

  jd_heap& heap;
  char* buffer_start = nullptr;
  char* zeroed_end = nullptr;  // where `limit` is, unless allocation must take the slow path
  char* buffer_end = nullptr;
  PinnedRun pinned_run;

  // For a forked child, while a large object is zeroed outside the lock: its block if that has yet to be
  // adopted, and otherwise its body.
  Span unadopted, unzeroed;

  // The barrier's.
  StoreBuffer remembered_slots, written;
  LocalBuffer<jd_value, tuning::buffered_values> overwritten;
  uint64_t watched_stores = 0;  // that the mirror has heard of since the last pause

  LocalBuffer<Word*, tuning::buffered_ephemerons> ephemerons;  // new ones
  LocalBuffer<Word*, tuning::buffered_pins> pins;
  LocalBuffer<WeakSlot, tuning::buffered_ephemerons> weak_slots;  // that have become young

  // Both are empty unless stacks are conservative. The second is the one that it runs on.
  std::optional<NativeStack> own_stack;
  NativeStack* native_stack = nullptr;
  jd_roots_callback roots_callback = nullptr;
  void* roots_context = nullptr;

  size_t stacks = 0;                       // that it runs
  size_t disablings = 0;                   // of collection
  double next_assist_ms = 0;               // it does no step before then
  unsigned visits = 0;                     // to allocation's slow path
  uint64_t next_hash = 0, hashes_end = 0;  // a block of the heap's serial numbers
  uint64_t allocations = 0;                // counted only under `stress`

  pthread_t thread = pthread_self();
  pid_t thread_id = gettid();
  bool shares_thread = false;               // its thread has, or has had, another mutator
  enum : uint8_t { parked = 1, held = 2 };  // see safepoints.hpp
  std::atomic<uint8_t> status{0};
  bool has_run = true;    // since the idle timer last looked
  double stopped_ms = 0;  // when it stopped for the current pause; zero if it was parked
};

}  // namespace jackdaw
