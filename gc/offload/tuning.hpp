// The tuning constants of GPU offload, with their reasons. They come from an H100's published sizes and
// latencies: none has been timed on a device.
#pragma once

#include "gc/tuning.hpp"

namespace jackdaw::tuning {

// ---- The mirror ----
inline constexpr size_t staging_bytes = 8 * MiB;   // a copy's fixed cost is then a twentieth of its time
inline constexpr size_t mirror_slack_divisor = 4;  // room to grow, which keeps the cost of growing linear
inline constexpr size_t mirror_shrink_factor = 4;  // a mirror that is so many times too large shrinks,
inline constexpr size_t mirror_shrink_bytes = 64 * MiB;  // unless a nursery would make it grow again
inline constexpr size_t scratch_divisor = 4;      // of the mirror, about what a collection's tables take
inline constexpr size_t pieces_per_refresh = 64;  // a full pause waits for at most this much of a refresh
inline constexpr size_t pieces_per_send =
    8192;                                     // fills a staging buffer if a fortieth of the slots are stale
inline constexpr size_t pieces_per_job = 8;   // repays a worker's fetching a job
inline constexpr size_t jobs_per_helper = 2;  // of copying, to repay waking one

// ---- Marking ----
inline constexpr size_t sweepable_slots = 256;  // a thread that sweeps a longer object holds up its level
inline constexpr size_t narrow_frontier_per_multiprocessor = 128;  // a quarter of the queue kernel's lanes
inline constexpr size_t min_chain_levels = 64;                     // no balanced tree is deeper
inline constexpr size_t bytes_per_chain_level = 1 * MiB;           // waits about half of what skipping costs
inline constexpr size_t device_splitter_words = 256;  // a splitter per 2 KiB: many times the lanes per GiB
inline constexpr size_t device_walk_steps = 4096;     // 32 times the longest mean distance between splitters
inline constexpr size_t levels_per_splitter = 16;     // the fewest that one saves
inline constexpr size_t probe_heads = 1024;           // enough to tell a chain's links
inline constexpr unsigned probe_rounds = 4;           // by then the chain outweighs what hangs from it

// ---- Object lists ----
inline constexpr unsigned census_shared_types = 512;     // counted in shared memory; few programs have more
inline constexpr size_t sources_per_multiprocessor = 4;  // moved at a time: fills the device, in 1 MiB each

// ---- gpu=auto ----
inline constexpr size_t backlog_divisor = 4;  // of the heap; sending more would use up what the device saves
inline constexpr unsigned first_rest_collections = 4;   // after the device has lost or failed
inline constexpr unsigned rest_backoff = 4;             // how much longer after each further loss
inline constexpr unsigned collections_per_timing = 32;  // between two on the CPU, whose time may have changed

}  // namespace jackdaw::tuning
