// Every limit of the VM. docs/scheme.md states them for users.
#pragma once

#include <cstddef>

namespace jackdaw::vm {

// Holds ten million frames of 13 words, and an endless recursion fills it within a second.
inline constexpr size_t kMaxStackWords = size_t{1} << 27;
// The registers of one frame, and so the operands of one call in source.
inline constexpr size_t kMaxRegisters = size_t{1} << 20;
// The elements of a vector, string or bytevector, and the bytes that a port holds in memory.
inline constexpr size_t kMaxLength = size_t{1} << 31;
// Their vector stays below that length.
inline constexpr size_t kMaxTableEntries = size_t{1} << 29;
// Keeps any one operation to seconds.
inline constexpr size_t kMaxIntegerBits = size_t{1} << 28;
// The expander and the compiler recurse on the nesting of source, and on the clauses of a conditional.
inline constexpr size_t kMaxNesting = 10'000;
inline constexpr size_t kClausesPerLevel = 10;
// Several times what those two need. Only the pages that are touched cost memory. Where address space is
// limited, a thread gets less.
inline constexpr size_t kNativeStackBytes = size_t{256} << 20;
// A file of source. Compiling it takes tens or hundreds of times its size in memory.
inline constexpr size_t kMaxSourceBytes = size_t{256} << 20;
// Of one compilation. Offsets within its Code have 31 bits.
inline constexpr size_t kMaxInstructions = size_t{1} << 23;
// What expanding one top-level form may allocate: it stops a macro that never ends.
inline constexpr size_t kMaxExpansionBytes = size_t{512} << 20;
// Threads that run at once.
inline constexpr size_t kMaxThreads = 10'000;

}  // namespace jackdaw::vm
