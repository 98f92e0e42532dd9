// The collector's tuning constants, each with its reason. Those of the GPU offload are in offload/tuning.hpp.
#pragma once

#include <cstddef>

namespace jackdaw {

inline constexpr size_t KiB = size_t{1} << 10, MiB = size_t{1} << 20, GiB = size_t{1} << 30;

namespace tuning {

// ---- Allocation ----
inline constexpr size_t zeroing_bytes = 1 * KiB;        // at a time: as many lines as a core fetches at once
inline constexpr size_t zeroing_ahead_bytes = 4 * KiB;  // far enough to hide a miss to memory
inline constexpr size_t long_zeroing_bytes = 16 * KiB;  // for longer objects: still in L1 when it is used
inline constexpr size_t min_buffer_bytes = 32 * KiB;    // holds any small object; many threads share a region
inline constexpr size_t buffers_per_mutator = 8;        // per nursery, so that little is unused at a pause
inline constexpr size_t parked_zeroing_bytes = 1 * MiB;  // zeroing more than this would delay a safepoint
inline constexpr size_t large_granule_bytes = 256;       // wastes under 2% of a large object
inline constexpr size_t large_address_factor = 3;        // address space for large objects, which never move
inline constexpr size_t pinned_run_words = 512;          // dozens of objects for each visit to the lock
inline constexpr size_t buffered_slots = 128;            // several times the misses that a core overlaps
inline constexpr size_t buffered_ephemerons = 256;       // threads that make many seldom meet at the lock
inline constexpr size_t buffered_pins = 16;              // more than one call into foreign code takes
inline constexpr size_t min_gap_bytes = 1 * KiB;         // a smaller gap is not worth a refill

// ---- Sizing ----
inline constexpr size_t min_nursery_bytes = 1 * MiB;    // below this, fixed costs outweigh the shorter pause
inline constexpr size_t first_nursery_bytes = 4 * MiB;  // keeps a small program small
// If `min-heap` has paid for it: still in the last cache.
inline constexpr size_t cached_nursery_bytes = 16 * MiB;
inline constexpr size_t free_nursery_bytes = 32 * MiB;     // the nursery may be this large whatever is alive
inline constexpr size_t nursery_bytes_per_core = 8 * MiB;  // or this, so that many mutators seldom stop
inline constexpr size_t nursery_bytes_per_root = 128;  // or this, so that scanning roots stays linear in all
// With less room than this part, a full collection is cheaper.
inline constexpr size_t cramped_nursery_divisor = 8;
// So that workers' spare regions take a sixteenth at most.
inline constexpr size_t free_regions_per_worker = 32;
inline constexpr double first_copy_rate = 2.0 * MiB;         // bytes per millisecond, until measured
inline constexpr size_t copy_rate_sample_bytes = 512 * KiB;  // a smaller copy mostly measures fixed costs
inline constexpr double telling_pause_share = 0.25;          // of the goal; so does a shorter pause
inline constexpr double assumed_survival = 0.25;     // at least; so a surprise costs 4 times the goal at most
inline constexpr double survival_memory = 0.9;       // the share of a survival peak left after a collection
inline constexpr double costly_pause_share = 0.02;   // of the run time; above it the nursery grows
inline constexpr double cheap_pause_share = 0.0025;  // below it the nursery shrinks
inline constexpr size_t nursery_decay_divisor = 16;  // by this part at a time, so that a lull costs little
inline constexpr double notable_survival = 0.125;    // of the nursery; with less, aging costs little
inline constexpr double promote_all_survival = 0.75;  // if this share survives twice, aging only copies twice
inline constexpr unsigned promote_all_collections = 7;    // then aging is tried again
inline constexpr size_t min_old_growth_bytes = 32 * MiB;  // between full collections of a small heap
inline constexpr size_t waste_divisor = 16;      // of the live data, what compaction may leave in place
inline constexpr size_t headroom_divisor = 32;   // of max-heap; with less free, collections would thrash
inline constexpr size_t emergency_divisor = 64;  // of max-heap, what is held back for handling failure
inline constexpr size_t max_emergency_bytes = 4 * MiB;  // enough for any error handler
inline constexpr size_t min_external_step = 128 * MiB;  // outside bytes that are worth a collection
inline constexpr size_t external_step_divisor = 4;      // or this part of those that there are
inline constexpr size_t dropped_divisor = 8;  // with less than this part alive, the program has moved on
inline constexpr size_t shrink_check_bytes = 64 * MiB;  // a smaller heap is not worth a pause to shrink it
inline constexpr double shrink_check_turnover = 2;      // allocation, in old generations, before that pause
inline constexpr double shrink_check_ms = 5000;         // or this much time
inline constexpr double shrink_check_backoff = 4;     // both grow so much when the pause finds little garbage
inline constexpr double max_shrink_patience = 64;     // but a check comes at least every five minutes or so
inline constexpr size_t warm_ahead_bytes = 32 * MiB;  // the most that a worker commits before it is needed
inline constexpr size_t warm_tables_bytes = 32 * MiB;    // a smaller heap may never need marks and a plan
inline constexpr size_t release_slack_bytes = 16 * MiB;  // less is not worth returning and faulting in again
inline constexpr size_t stress_full_bytes = 256 * KiB;   // old data that each stress collection may move
inline constexpr size_t quarantine_regions = 32;  // keeps poisoned regions unused for a few collections

// ---- Tracing ----
inline constexpr unsigned ring_size = 32;    // misses in flight, about what a core can track
inline constexpr size_t near_words = 128;    // within 1 KiB, the hardware has already prefetched
inline constexpr size_t cluster_words = 64;  // prefetched for one edge, at most; the hardware then takes over
inline constexpr size_t copy_ahead_words = 64;  // prefetched, or a compare-and-swap would wait for the copies
inline constexpr int steps_per_turn = 256;      // between looks at other workers: about a microsecond
inline constexpr size_t inline_slots = 32;      // an object with more is scanned as a range
inline constexpr size_t slice_slots = 128;      // of a range, pushed at once
inline constexpr size_t cards_at_once = 16;     // a sparse card holds about one slot, and so one miss
inline constexpr size_t range_slots = 4096;     // the largest range task
inline constexpr size_t words_per_step = 16;    // copying this many takes as long as tracing an object
inline constexpr size_t steps_per_helper = 8192;       // about the time that waking one takes
inline constexpr size_t bytes_per_helper = 256 * KiB;  // about as many objects
inline constexpr size_t items_per_helper = 8192;       // likewise, for a pass over a list of objects
inline constexpr size_t items_ahead = 16;              // prefetched in such a pass
inline constexpr size_t share_divisor = 16;            // of a stack; the oldest tasks hold most of the work
inline constexpr unsigned max_patience = 64;       // turns between offers, while trading tasks gains nothing
inline constexpr size_t queue_tasks = 512;         // in a steal queue, unless `queue-size` says otherwise
inline constexpr size_t deferred_words = 128;      // a smaller body is copied faster than it is handed over
inline constexpr size_t update_batch_slots = 256;  // relocated together, while their objects are still in L1
inline constexpr size_t ephemeron_round_divisor = 3;  // rounds that each settle this part stay linear in all
inline constexpr size_t regions_per_helper = 4;       // of planning or compacting, to repay waking one
inline constexpr size_t skimmed_regions_per_helper = 64;  // likewise, if little of each is read
inline constexpr size_t helper_heap_bytes = 8 * MiB;      // a smaller heap starts its threads only on demand

// ---- Long survivors ----
inline constexpr size_t long_words = 64;          // a shorter object is copied about as fast as it is kept
inline constexpr size_t kept_effort_divisor = 8;  // keeping one costs about this part of copying it
inline constexpr double density_to_age = 0.5;  // of a region: the next minor collection gets the waste back
inline constexpr double density_to_promote = 0.875;  // only a full collection does
// Free memory, in nurseries: the kept one, the next, and their reserve.
inline constexpr size_t room_to_age = 4;

// ---- Waiting ----
inline constexpr unsigned spins_before_yield = 256;   // a running thread answers within this many
inline constexpr unsigned spins_for_lock = 100;       // the heap's locks are held for less than a sleep takes
inline constexpr unsigned spins_before_sleep = 2048;  // about the cost of sleeping and being woken
inline constexpr unsigned failed_steals_before_sleep = 512;  // likewise

// ---- Chain skipping ----
inline constexpr unsigned narrow_frontier = 8;   // with at most this many misses in flight, a trace waits
inline constexpr size_t min_chain_waits = 8192;  // a shorter chain ends before skipping could start
// Of each worker's share of the collected space: waits a fifth of what skipping costs.
inline constexpr size_t bytes_per_chain_wait = 2 * KiB;
inline constexpr size_t chain_backoff = 4;         // how much longer to wait after each wrong guess
inline constexpr unsigned near_chain_workers = 4;  // with fewer, a chain in address order is fastest unsplit
inline constexpr size_t near_chain_width = 3;      // a tree's trace seldom holds so few tasks for long
inline constexpr size_t near_steps_per_wait = 32;  // such steps that take as long as one miss
inline constexpr size_t probe_objects = 512;       // looked at to learn a chain's links
inline constexpr size_t max_chain_links = 4;       // kinds of link in one chain
inline constexpr size_t splitter_block_words = 1024;  // a splitter per 8 KiB: the table stays in cache
inline constexpr size_t splitter_search_words = 64;   // read from the hashed position, at least
inline constexpr size_t max_walk_steps = 8192;        // 16 times the longest mean distance between splitters
inline constexpr unsigned walk_lanes = 64;            // interleaved walks per worker

}  // namespace tuning
}  // namespace jackdaw
