// One pause, from the stop request to the report.
#pragma once

#include <optional>

#include "gc/heap/heap.hpp"

namespace jackdaw {

// Why a mutator wants a pause.
struct PauseRequest {
  Cause cause;
  std::optional<jd_collection> kind = std::nullopt;  // the policy's choice if empty

  // An allocation to make before other mutators can take the room, and its size if it is large.
  FunctionRef<bool()> allocate = {};
  size_t large_bytes = 0;
  bool cycles_have_failed = false;  // it has waited through several

  FullCollector::Inspector inspect = {};
};

enum class PauseResult { done, wait_for_cycle, out_of_memory, sat_out_another, disabled };

// Does nothing but wait if another thread's pause comes first.
PauseResult try_pause(MutatorState& mutator, const PauseRequest& request) noexcept;

// For the idle timer. False, at once, unless every mutator is parked.
bool try_pause_while_parked(jd_heap& heap, const PauseRequest& request) noexcept;

// Waits for its turn. After a full collection it also returns the memory that is no longer needed.
PauseResult run_pause(MutatorState& mutator, const PauseRequest& request) noexcept;

// A full collection with an inspector. Throws if there can be none.
void walk(MutatorState& mutator, FullCollector::Inspector inspect);

}  // namespace jackdaw
