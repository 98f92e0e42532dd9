// One pause, from the stop request to the report.
#pragma once

#include <functional>
#include <optional>

#include "gc/heap/heap.hpp"

namespace jackdaw {

// Why a mutator wants a pause.
struct PauseRequest {
  const char* cause;
  std::optional<jd_collection> kind;  // the policy's choice if empty
  bool stress = false;                // if so, a full collection may follow a minor one

  // An allocation to make before other mutators can take the room, and its size if it is large.
  std::function<bool()> allocate = nullptr;
  size_t large_bytes = 0;

  FullCollector::Inspector inspect = nullptr;
};

enum class PauseResult { done, out_of_memory, sat_out_another };

// Does nothing but wait if another thread's pause comes first.
PauseResult try_pause(MutatorState& mutator, const PauseRequest& request) noexcept;

// Waits for its turn.
void run_pause(MutatorState& mutator, const PauseRequest& request) noexcept;

}  // namespace jackdaw
