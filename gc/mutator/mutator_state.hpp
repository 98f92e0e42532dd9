// All that a heap keeps for one attached thread. The inline fast paths see only its jd_mutator part.
#pragma once

#include <pthread.h>

#include "gc/mutator/local_buffer.hpp"
#include "gc/space/pinned_space.hpp"

namespace jackdaw {

using StoreBuffer = LocalBuffer<const jd_value*, tuning::buffered_slots>;

struct alignas(cache_line) MutatorState : jd_mutator {
  explicit MutatorState(jd_heap& owner) : jd_mutator{}, heap(owner) { roots.previous = roots.next = &roots; }

  static MutatorState& of(jd_mutator* mutator) { return *static_cast<MutatorState*>(mutator); }

  bool is_parked() const { return status.load(std::memory_order_relaxed) & parked; }

  jd_heap& heap;
  char* buffer_start = nullptr;
  char* zeroed_end = nullptr;  // where `limit` is, unless allocation must take the slow path
  char* buffer_end = nullptr;
  PinnedRun pinned_run;

  // The barrier's.
  StoreBuffer remembered_slots, written;
  LocalBuffer<jd_value, tuning::buffered_values> overwritten;
  uint64_t watched_stores = 0;  // that the mirror has heard of since the last pause

  LocalBuffer<Word*, tuning::buffered_ephemerons> ephemerons;  // new ones
  LocalBuffer<Word*, tuning::buffered_pins> pins;
  size_t stacks = 0;                       // that it runs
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
