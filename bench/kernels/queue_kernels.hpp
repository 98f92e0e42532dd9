// The queue benchmark's kernel: every thread pushes an item and pops one, over and over.
#pragma once

#include <jackdaw/gpu/simt/context.hpp>

namespace jackdaw::bench {

enum class QueueKind { broker, distributor, stealing, compare_and_swap };
enum class Actor { thread, warp };  // The compare-and-swap queue has only the first.

inline constexpr uint32_t kQueueBlockThreads = 256;
inline constexpr uint32_t kQueueRounds = 16;

// Items are numbered from 0. Their fingerprints are summed, so a lost item and a repeated one do not cancel.
JACKDAW_DEVICE uint32_t fingerprint(uint32_t item) {
  item = (item + 1) * 0x9E3779B1U;
  return (item ^ item >> 15) * 0x85EBCA6BU;
}

// Makes the queue too. Adds the fingerprint of every item popped to sum[0].
void exchange_items(gpu::Context& context, QueueKind kind, Actor actor, uint32_t blocks,
                    gpu::Span<uint32_t> sum);

}  // namespace jackdaw::bench
