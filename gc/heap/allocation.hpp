// Allocation's slow paths: new buffers, large and pinned objects, and the pauses that they cause.
#pragma once

#include "gc/mutator/mutator_state.hpp"

namespace jackdaw {

// Which of jd_allocate, jd_allocate_pinned and jd_allocate_unfilled was called.
enum class AllocationKind { plain, pinned, unfilled };

struct AllocationRequest {
  jd_type type;
  size_t slots, raw_bytes;
  AllocationKind kind = AllocationKind::plain;
  size_t alignment = word_bytes;  // of the raw bytes of a pinned one
};

// Null, with the last error set, when out of memory. Collects.
Word* allocate(MutatorState& mutator, AllocationRequest request) noexcept;

// A young object whose slots the caller must fill, before the pause has looked at the nursery. It may take
// the reserve, since a cramped nursery has had all else. Null if there is no room.
Word* allocate_in_pause(jd_heap& heap, jd_type type, size_t slots);

}  // namespace jackdaw
