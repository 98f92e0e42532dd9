// Allocation's slow paths: new buffers, large and pinned objects, and the pauses that they cause.
#pragma once

#include "gc/mutator/mutator_state.hpp"

namespace jackdaw {

// Which of jd_allocate, jd_allocate_pinned and jd_allocate_unfilled was called.
enum class AllocationKind { plain, pinned, unfilled };

// Null, with the last error set, when out of memory. Collects.
Word* allocate(MutatorState& mutator, jd_type type, size_t slots, size_t raw_bytes,
               AllocationKind kind) noexcept;

}  // namespace jackdaw
