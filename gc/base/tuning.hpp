// The collector's tuning constants, each with its reason. Those of the GPU offload are in offload/tuning.hpp.
#pragma once

#include <cstddef>

namespace jackdaw {

inline constexpr size_t KiB = size_t{1} << 10, MiB = size_t{1} << 20, GiB = size_t{1} << 30;

namespace tuning {

// ---- Allocation ----
inline constexpr size_t zeroing_bytes = 1 * KiB;        // at a time: as many lines as a core fetches at once
inline constexpr size_t zeroing_ahead_bytes = 4 * KiB;  // far enough to hide a miss to memory
inline constexpr size_t briefly_zeroed_bytes = 256;     // a few such objects fit in what is zeroed at a time
inline constexpr size_t long_zeroing_bytes = 16 * KiB;  // for longer objects: still in L1 when it is used
inline constexpr size_t min_buffer_bytes = 32 * KiB;    // holds any small object; many threads share a region
inline constexpr size_t buffers_per_mutator = 8;        // per nursery, so that little is unused at a pause
inline constexpr size_t parked_zeroing_bytes = 1 * MiB;  // zeroing more than this would delay a safepoint
inline constexpr size_t large_granule_bytes = 256;       // wastes under 2% of a large object
inline constexpr size_t large_address_factor = 3;        // address space for large objects, which seldom move
inline constexpr size_t pinned_run_words = 512;          // dozens of objects for each visit to the lock
inline constexpr size_t buffered_slots = 128;            // several times the misses that a core overlaps
inline constexpr size_t buffered_values = 256;      // overwritten ones, whose marks are then fetched together
inline constexpr size_t buffered_ephemerons = 256;  // threads that make many seldom meet at the lock
inline constexpr size_t buffered_pins = 16;         // more than one call into foreign code takes
inline constexpr size_t min_gap_bytes = 1 * KiB;    // a smaller gap is not worth a refill

// ---- The nursery ----
inline constexpr size_t min_nursery_bytes = 128 * KiB;  // below this, fixed costs outweigh the shorter pause
inline constexpr size_t nursery_floor_per_worker = 512 * KiB;  // copied whole within the usual goal
inline constexpr size_t first_nursery_bytes = 4 * MiB;         // keeps a small program small
// If `min-heap` has paid for it: still in the last cache.
inline constexpr size_t cached_nursery_bytes = 16 * MiB;
inline constexpr size_t free_nursery_bytes = 32 * MiB;     // the nursery may be this large whatever is alive
inline constexpr size_t nursery_bytes_per_core = 8 * MiB;  // or this, so that many mutators seldom stop
inline constexpr size_t nursery_bytes_per_root = 128;   // or this, so that scanning roots stays linear in all
inline constexpr size_t least_nursery_per_root = 16;    // a smaller one would not shorten the pause
inline constexpr size_t nursery_room_divisor = 4;       // of the free memory, so that tenure is affordable
inline constexpr size_t huge_objects_per_nursery = 4;   // so that temporaries which overlap die young,
inline constexpr size_t young_large_bytes = 256 * MiB;  // unless they take more than this and the live data
// With less room than this part, a full collection is cheaper.
inline constexpr size_t cramped_nursery_divisor = 8;
inline constexpr size_t least_young_room_bytes = 4 * MiB;  // a small nursery and its copy reserve
// So that workers' spare regions take a sixteenth at most.
inline constexpr size_t free_regions_per_worker = 32;
inline constexpr double survival_memory = 0.9;        // the share of a survival peak left after a collection
inline constexpr double costly_pause_share = 0.02;    // of the run time; above it the nursery grows
inline constexpr double cheap_pause_share = 0.0025;   // below it the nursery shrinks
inline constexpr size_t nursery_decay_divisor = 16;   // by this part at a time, so that a lull costs little
inline constexpr double notable_survival = 0.125;     // of the nursery; with less, aging costs little
inline constexpr double promote_all_survival = 0.75;  // if this share survives twice, aging only copies twice
inline constexpr unsigned promote_all_collections = 7;  // then aging is tried again

// ---- The deadline ----
inline constexpr double deadline_share = 0.8;  // of the goal; undoing takes the rest
inline constexpr unsigned few_mutators = 4;    // with more, stopping costs so much that the deadline doubles
inline constexpr double root_ms = 4e-6;        // added for each root that every pause must read
// Shares of the deadline. A request's 99.9th percentile is the usual pause, not the worst.
inline constexpr double short_copy_share = 0.3, usual_copy_share = 0.45, long_copy_share = 0.55;
// Where pauses take less of the time, more of them cost little, so those shares shrink, down to this part.
inline constexpr double heavy_pause_share = 0.15, lightest_load = 0.2;
inline constexpr double nursery_growth = 1.5;  // after a short copy: the next is still not long
inline constexpr size_t undone_nursery_divisor =
    4;                                         // an undone copy says only that the nursery was too large
inline constexpr size_t turns_per_clock = 2;   // a turn takes up to ten microseconds, and a reading 0.02
inline constexpr size_t cards_per_ms = 32768;  // for each worker: a card takes at least two misses
inline constexpr size_t most_copied_per_ms = 8 * MiB;  // by one worker
inline constexpr size_t entries_per_ms = 8192;         // of the goal: they then take a fifth of it
inline constexpr size_t least_entries = 1024;          // however short the goal
// What each takes a pause, in ephemerons.
inline constexpr size_t entries_per_pin = 4, entries_per_large_object = 4, entries_per_pinned_run = 2;
inline constexpr size_t pinned_objects_per_entry = 4, entries_per_stack = 4, entries_per_dirty_chunk = 16;

// ---- Tenure ----
inline constexpr double futile_survival = 0.75;           // of a small nursery: copying it frees too little
inline constexpr size_t tenured_nursery_bytes = 8 * MiB;  // relabelled while it is still in the last cache
inline constexpr unsigned most_tenures_untried = 16;      // then a small nursery is copied again
inline constexpr size_t plentiful_holes_divisor = 16;     // of the old generation; fewer are not worth a copy
inline constexpr size_t spans_to_relabel = 4096;          // that one pause hands to the steps
inline constexpr size_t relabel_at_once_words = 16;       // queueing fewer would take as long
inline constexpr size_t relabel_ahead_words = 128;        // prefetched
inline constexpr size_t cards_cleaned_at_once = 256;      // about ten microseconds

// ---- The old generation ----
inline constexpr size_t min_old_growth_bytes = 32 * MiB;  // between collections of a small heap
// If this share of allocation grows old, cycles are most of the cost, and the nursery takes little memory.
inline constexpr double busy_promotion = 0.5;
inline constexpr size_t busy_old_growth_bytes = 80 * MiB;
inline constexpr size_t full_bytes_per_ms = 1 * MiB;  // what a full collection manages at its worst
inline constexpr size_t swept_per_marked = 32;        // dead bytes that cost it as much as a live one
inline constexpr size_t waste_divisor = 16;           // of the live data, what compaction may leave in place
inline constexpr size_t headroom_divisor = 32;        // of max-heap; with less free, collections would thrash
inline constexpr size_t emergency_divisor = 64;       // of max-heap, what is held back for handling failure
inline constexpr size_t max_emergency_bytes = 4 * MiB;  // enough for any error handler
inline constexpr size_t min_external_step = 128 * MiB;  // outside bytes that are worth a collection
inline constexpr size_t external_step_divisor = 4;      // or this part of those that there are
inline constexpr double external_steps_to_stall = 2;    // one starts a cycle, which then has one to finish
inline constexpr double usable_memory_share = 0.9;      // of the container; the process needs some itself
inline constexpr size_t dropped_divisor = 8;  // with less than this part alive, the program has moved on
inline constexpr size_t shrink_check_bytes =
    64 * MiB;                                       // a smaller heap is not worth a collection to shrink it
inline constexpr double shrink_check_turnover = 2;  // allocation, in old generations, before that one
inline constexpr double shrink_check_ms = 5000;     // or this much time
inline constexpr double shrink_check_backoff = 4;   // both grow so much when it finds little garbage
inline constexpr double max_shrink_delay = 64;      // but a check comes at least every five minutes or so

inline constexpr double max_cycle_shrink_delay = 4;  // or, with a pause goal, every twenty seconds,
inline constexpr double shrink_cpu_share = 0.04;     // unless that would take more of a CPU than this

// ---- Idle programs ----
inline constexpr size_t idle_check_bytes = 16 * MiB;   // a smaller heap is not worth a thread
inline constexpr double idle_look_ms = 1000;           // a look takes a few microseconds
inline constexpr double busy_bytes_per_ms = 32 * KiB;  // a program that allocates more assists often enough
inline constexpr size_t idle_steps = 20;               // between sleeps: half of a CPU

// ---- Holes ----
inline constexpr size_t small_class_words = 16,
                        medium_class_words = 128;     // each class spans a factor of eight
inline constexpr size_t listed_holes_divisor = 16;    // of a region; less is not worth reading its bits
inline constexpr size_t scarce_regions_divisor = 16;  // of max-heap; with less free, any hole will do
inline constexpr size_t passed_over_divisor = 256;    // of max-heap; a few objects always miss the holes
inline constexpr size_t pieces_per_bin = 16;          // in cache, and enough to outlast a run of long objects
inline constexpr size_t holes_ahead = 8;              // prefetched
inline constexpr size_t holes_to_pass = 32;           // for one object: as long as copying a slice takes
inline constexpr size_t fresh_slice_words = 256;      // then the holes are tried again
inline constexpr size_t fresh_span_words = 4096;      // or after this many, if there were none

// ---- Cycles ----
inline constexpr double step_ms = 0.05;               // a tenth of the usual goal
inline constexpr double remark_share = 0.2;           // of the goal, to finish marking in a pause
inline constexpr double seat_timeout_ms = 0.02;       // a step that is running sees the request by then
inline constexpr double between_cycle_pauses_ms = 1;  // a program that allocates fast pauses by then anyway
inline constexpr size_t roots_per_pause = 16384;      // copied for a snapshot: under a tenth of a millisecond
inline constexpr size_t roots_per_stress_pause = 16;  // so that tests take several
inline constexpr size_t roots_per_stack = 8;          // that take as long as getting at one more stack
inline constexpr size_t pauses_per_doubling = 4096;   // of that budget
inline constexpr size_t greys_per_queued_task = 64;   // the barrier's ring holds a few milliseconds of stores
inline constexpr size_t greys_at_once = 512;          // two turns' worth
inline constexpr size_t turns_per_greys = 8;          // a busy seat takes them this often
inline constexpr size_t regions_per_adoption = 128;   // at a time, under the heap's lock: some microseconds
inline constexpr size_t regions_per_pause = 1024;     // the most candidates that one looks at
inline constexpr size_t regions_per_pinned_region = 512;  // adopting one may touch thousands of holes
inline constexpr size_t large_objects_per_sweep = 64;     // under the heap's lock

// ---- Evacuation ----
inline constexpr size_t sparse_hole_bytes = 96 * KiB;  // of a region; with fewer, moving it frees too little
inline constexpr size_t sparseness_bins = 32;          // fine enough to take the sparsest first
inline constexpr size_t evacuated_divisor = 16;  // of the old generation; fewer unused holes are left alone
inline constexpr size_t least_evacuated_bytes = 1 * MiB;  // any heap has a few regions that are partly filled
inline constexpr size_t fragmented_divisor = 4;           // with more, a cycle starts for their sake
inline constexpr size_t most_candidates = 16384;          // choosing them takes a fifth of a millisecond
inline constexpr size_t slots_per_candidate = 4096;       // what one pause can update
inline constexpr size_t evacuated_per_ms = 6144;          // slots, in a third of each millisecond of the goal
inline constexpr size_t evacuated_region_effort = 128;    // in slots, whatever the region holds
inline constexpr size_t skipped_slots_per_pause =
    65536;                                           // returning their lists takes a tenth of a millisecond
inline constexpr double between_batches_ms = 1.5;    // so that they take about a fifth of the time at most
inline constexpr size_t largest_batch_regions = 32;  // however long the goal
inline constexpr double evacuating_deadline_factor = 1.25;  // a nursery of the usual size is copied too
inline constexpr double scarce_deadline_factor = 2;   // an undo would use up the regions that it was to free
inline constexpr size_t spans_to_scan = 2048;         // that may wait; with more, nothing is evacuated
inline constexpr size_t scanned_at_once_words = 256;  // queueing fewer would take as long
inline constexpr size_t rescanned_slots = 1024;       // of a stack, in each pause: a microsecond or two

// ---- Pacing ----
inline constexpr size_t remembered_cycles = 4;         // whose consumption sets the lead
inline constexpr size_t least_lead_divisor = 8;        // of the room: a margin for a change of pace
inline constexpr size_t least_free_lead_divisor = 4;   // of the free regions, which tenure may take at once
inline constexpr size_t first_lead_divisor = 3;        // until a cycle has been measured
inline constexpr double longest_lead_share = 2.0 / 3;  // with more, cycles would only run more often
inline constexpr double survival_margin = 1.1;         // over what the last cycle found
inline constexpr double unassisted_share = 0.1;        // of the room, in which idle threads get their start
inline constexpr double assist_factor = 1.4;           // marking then ends with a fifth of it left
inline constexpr double overrun_effort = 6;  // how much harder mutators assist for each room too many
inline constexpr double shortage_exponent =
    4;  // a third less free memory than work leaves a fifth of the rest
inline constexpr double least_rest = 1.0 / 19;    // the program keeps a twentieth of the time
inline constexpr double rest_to_stall = 0.125;    // with less, one that cannot assist waits
inline constexpr double overrun_to_stall = 2;     // of the limit; until then the heap would rather grow
inline constexpr double leisurely_rest = 4;       // when marking is on time, but no thread does it
inline constexpr double longest_rest_ms = 0.2;    // a step that was put aside earns no more
inline constexpr double thread_silence_ms = 0.2;  // several steps: the thread has no CPU
inline constexpr unsigned visits_per_assist = 8;  // to allocation's slow path, a kilobyte apart

// ---- Memory ----
inline constexpr size_t cycles_per_stall = 3;         // the one under way, a fresh one, and one to evacuate
inline constexpr size_t opening_bytes = 8 * MiB;      // at least so much more address space is opened at once
inline constexpr size_t opening_divisor = 8;          // or this part of what is open
inline constexpr size_t warm_ahead_bytes = 32 * MiB;  // the most that is committed before it is needed
inline constexpr size_t warm_tables_bytes = 32 * MiB;    // a smaller heap may never need marks and a plan
inline constexpr size_t release_slack_bytes = 16 * MiB;  // less is not worth returning and faulting in again
inline constexpr size_t release_bytes = 2 * MiB;         // at a time: a tenth of a millisecond in small pages
inline constexpr size_t list_chunk_bytes = 16 * KiB;     // about a step's worth of ephemerons
inline constexpr size_t kept_list_bytes = 1 * MiB;       // shorter lists keep their memory
inline constexpr size_t uncharged_list_bytes = 256 * KiB;  // or a tiny heap would lose a region to one chunk
// The spare memory: what a full collection needs for each region and large object, and for some roots.
inline constexpr size_t least_spare_bytes = 2 * MiB, spare_divisor = 64, most_spare_bytes = 16 * MiB;
inline constexpr size_t stress_full_bytes = 256 * KiB;  // old data that each stress collection may move
inline constexpr size_t quarantine_regions = 32;        // keeps poisoned regions unused for a few collections

// ---- Roots ----
inline constexpr size_t sparse_handles = 8;         // with no more, a chunk's handles are read one by one
inline constexpr size_t stacks_ahead = 32;          // prefetched
inline constexpr size_t listed_pins = 65536;        // with more, reading the whole table is cheap enough
inline constexpr size_t copied_stack_words = 4096;  // of a native stack, at each stop: a microsecond at most
inline constexpr size_t stack_words_per_root = 4;   // most are no references, and none needs updating
inline constexpr size_t walked_words_per_root = 8;  // to find the object around an address
inline constexpr size_t most_held_young = 512;      // more would cost each pause too much, and are promoted
inline constexpr size_t long_coroutine_slots = 4096;    // with more, saving it at each pause would show
inline constexpr size_t long_slots_per_pause = 131072;  // saved: twice what brings a pause
inline constexpr size_t saved_slots_per_entry = 16;     // of a coroutine
inline constexpr size_t weak_slots_per_entry = 2;
inline constexpr size_t listed_weak_slots = 16384;  // twice what brings a pause; more may be duplicates
inline constexpr size_t weak_slots_at_once = 2048;  // about ten microseconds

// ---- Nepotism ----
inline constexpr double suspect_promotion = 0.5;  // of all allocation; with less, it is not worth a look
inline constexpr double negligible_promotion = 0.125;
inline constexpr double promotion_memory = 0.75;          // the weight of earlier collections in that share
inline constexpr size_t probe_nursery_bytes = 512 * KiB;  // copied whole, and scanned, within the usual goal
inline constexpr size_t young_words_at_snapshot = 2 * probe_nursery_bytes / 8;
inline constexpr size_t least_sample_bytes = 4 * KiB;     // one dead object proves nothing
inline constexpr size_t dead_sample_divisor = 8;          // with less than this part alive, the dead kept it
inline constexpr size_t most_uncollected_regions = 3072;  // freeing them takes a third of a millisecond
inline constexpr size_t slots_to_check = 16384;           // for those of dead objects, in one pause
inline constexpr unsigned most_cycles_between_cures = 64;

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
inline constexpr unsigned most_turns_between_offers =
    64;                                            // turns between offers, while trading tasks gains nothing
inline constexpr size_t queue_tasks = 512;         // in a steal queue, unless `queue-size` says otherwise
inline constexpr size_t deferred_words = 128;      // a smaller body is copied faster than it is handed over
inline constexpr size_t update_batch_slots = 256;  // relocated together, while their objects are still in L1
inline constexpr size_t ephemeron_round_divisor = 3;  // rounds that each settle this part stay linear in all
inline constexpr size_t regions_per_helper = 4;       // of planning or compacting, to repay waking one
inline constexpr size_t skimmed_regions_per_helper = 64;  // likewise, if little of each is read
inline constexpr size_t helper_heap_bytes = 8 * MiB;      // a smaller heap starts its threads only on demand

// ---- Lanes ----
inline constexpr size_t copy_lanes = 32;         // misses in flight, as in the ring
inline constexpr size_t scattered_turns = 32;    // in a row start them: a smaller structure stays in cache
inline constexpr size_t least_lane_regions = 8;  // of the nursery, likewise
// A walk takes one miss for each piece. No multiple of a page, or all lanes would share a cache set.
inline constexpr size_t first_piece_words = 296, longest_piece_words = 7944;
inline constexpr size_t lane_waste_divisor = 16;   // a small object takes less than this part of a piece
inline constexpr size_t judged_lane_steps = 8192;  // enough to use up the small tasks that the ring has left
inline constexpr size_t least_lane_run = 8;        // steps for each task taken; shorter runs gain nothing

// ---- Long survivors ----
inline constexpr size_t long_words = 64;          // a shorter object is copied about as fast as it is kept
inline constexpr size_t kept_effort_divisor = 8;  // keeping one costs about this part of copying it
inline constexpr double density_to_age = 0.5;  // of a region: the next minor collection gets the waste back
inline constexpr double density_to_promote = 0.875;  // only a cycle or a full collection does
// Free memory, in nurseries: the kept one, the next, and their reserve.
inline constexpr size_t room_to_age = 4;

// ---- Waiting ----
inline constexpr unsigned spins_before_yield = 256;   // a running thread answers within this many
inline constexpr unsigned spins_for_lock = 100;       // the heap's locks are held for less than a sleep takes
inline constexpr unsigned spins_before_sleep = 2048;  // about the cost of sleeping and being woken
inline constexpr double spin_before_sleep_ms = 0.05;  // likewise
inline constexpr double stand_by_ms = 0.5;            // a stopped mutator stays awake for the usual goal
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
inline constexpr size_t runs_per_worker =
    512;  // of a copied chain: many for each lane, so that all end together
inline constexpr size_t max_walk_steps = 8192;       // 16 times the longest mean distance between splitters
inline constexpr size_t walk_steps_per_turn = 1024;  // in a cycle: about ten microseconds
inline constexpr unsigned walk_lanes = 64;           // interleaved walks per worker

}  // namespace tuning
}  // namespace jackdaw
