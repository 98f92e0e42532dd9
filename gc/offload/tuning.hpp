// The tuning constants of GPU offload, with their reasons. The times are an H100's, beside 16 cores of a
// Xeon.
#pragma once

#include <chrono>

#include "gc/base/tuning.hpp"

namespace jackdaw::tuning {

// ---- The mirror ----
inline constexpr size_t staging_bytes = 8 * MiB;   // half as much sends a third slower; more gains little
inline constexpr size_t mirror_slack_divisor = 4;  // room to grow, which keeps the cost of growing linear
inline constexpr size_t mirror_shrink_factor = 4;  // a mirror that is so many times too large shrinks,
inline constexpr size_t mirror_shrink_bytes = 64 * MiB;  // unless a nursery would make it grow again
inline constexpr size_t scratch_divisor = 4;  // of the mirror, about what a collection's tables take
inline constexpr size_t sends_per_log = 16;  // a pause finds at most 512 KiB; the rest lasts for milliseconds
inline constexpr size_t pieces_per_refresh = 64;  // a full pause waits for at most this much of a refresh
inline constexpr size_t pieces_per_send =
    8192;                                       // fills a staging buffer if a fortieth of the slots are stale
inline constexpr size_t pieces_per_helper = 8;  // of copying, to repay waking one
inline constexpr size_t jobs_per_worker = 4;    // evens out their shares of a staging buffer

inline constexpr size_t driver_stack_bytes = 8 * MiB;  // what a thread gets by default

// ---- Marking ----
inline constexpr unsigned slots_per_lane = 4;  // followed at once: the whole of most objects
inline constexpr unsigned marking_blocks_per_multiprocessor = 4;  // 2 is half as slow again; 6 gains nothing
inline constexpr unsigned device_stack_objects = 512;     // of a warp; with 256, a balanced tree spills
inline constexpr unsigned turns_between_offers = 8;       // while no warp is hungry; 32 delays the end
inline constexpr unsigned longest_idle_ns = 8192;         // thousands of pollers then leave the counters free
inline constexpr size_t packets_per_multiprocessor = 64;  // more than its warps can be waiting for
inline constexpr size_t words_per_swept_object = 8;       // a narrower frontier is faster depth first
inline constexpr double turns_per_ms = 700;               // of a warp that follows one chain

// ---- Chain skipping ----
inline constexpr size_t narrow_frontier_per_multiprocessor = 128;  // an eighth of the kernel's lanes
inline constexpr size_t min_chain_turns = 64;                      // no balanced tree is deeper
inline constexpr size_t bytes_per_chain_turn = 2 * MiB;  // a heap of pairs with no chain is done by then
inline constexpr size_t device_splitter_words = 256;     // a splitter per 2 KiB: many times the lanes per GiB
inline constexpr size_t device_walk_steps = 4096;  // 32 times the longest mean distance between splitters
inline constexpr unsigned strange_cells = 4;       // in a row, before a walk has surely left a plain chain
inline constexpr size_t turns_per_splitter = 16;   // the fewest that one saves
inline constexpr size_t probe_heads = 1024;        // enough to tell a chain's links
inline constexpr unsigned probe_rounds = 4;        // by then the chain outweighs what hangs from it

// ---- Object lists ----
inline constexpr unsigned census_shared_types = 512;     // counted in shared memory; few programs have more
inline constexpr size_t sources_per_multiprocessor = 4;  // moved at a time: fills the device, in 1 MiB each

// ---- Cycles; none of these has been timed on a device ----
inline constexpr size_t least_captured_bytes = 1 * MiB;  // a tenth of a millisecond of the snapshot's pause
inline constexpr size_t most_captured_bytes = 4 * MiB;   // which it grows to as the snapshot is put off
inline constexpr size_t captured_slot_bytes = 128;       // are copied in the time of one scattered slot
inline constexpr size_t most_snapshot_delays = 64;  // pauses of a small nursery: the time to send a large one
inline constexpr double longest_cycle_launch_ms = 20;  // a full collection waits for one
inline constexpr size_t regions_per_fetch = 8192;      // or for these: four staging buffers of bits
inline constexpr unsigned sweep_order_bins = 17;       // empty, and each sixteenth

// ---- Waiting for the device ----
inline constexpr std::chrono::seconds longest_device_wait{10};  // no healthy launch or copy takes so long
inline constexpr double device_wait_factor = 2;  // of the CPU's time: marking gives up by itself at half that
inline constexpr double device_wait_slack_ms = 20;  // outlasts a few time slices of the device's other users
inline constexpr std::chrono::milliseconds hung_device_nap{10};  // destroying the heap waits for one of these

// ---- gpu=auto ----
inline constexpr size_t backlog_divisor = 4;  // of the heap; sending more would use up what the device saves
inline constexpr double first_cpu_ms_per_gib = 50;      // until it is timed: 16 cores take from 20 to 140
inline constexpr double first_cycle_ms_per_gib = 1000;  // of CPU time, until it is timed: a scattered heap's
inline constexpr unsigned most_missed_cycles = 4;       // in a row, in which a mirror was kept for nothing
inline constexpr double watched_store_ms = 12e-6;  // a mirror adds 3 to 20 ns to a store into an old object
inline constexpr double tolerated_barrier_share = 0.02;  // of the run time: shorter pauses are worth that
inline constexpr unsigned first_rest_collections = 4;    // after the device has lost or failed
inline constexpr unsigned rest_backoff = 4;              // how much longer after each further loss
inline constexpr unsigned collections_per_timing = 32;  // between two on the CPU, whose time may have changed

}  // namespace jackdaw::tuning
