/* Seeing what a heap holds and what its collector does. Included by <jackdaw/jackdaw.h>. */
#ifndef JACKDAW_OBSERVE_H
#define JACKDAW_OBSERVE_H

#include <jackdaw/types.h>

/* Work done by collections. Later versions add fields at the end only. */
typedef struct jd_work {
  uint64_t traced_objects; /* copied or marked */
  uint64_t copied_bytes;
  uint64_t kept_bytes; /* of long objects that minor collections left in place */
  uint64_t promoted_bytes;
  uint64_t root_slots;
  uint64_t remembered_slots; /* old slots that minor collections visited */
  uint64_t steal_attempts;
  uint64_t steal_successes;
  uint64_t deferred_copies;
  uint64_t contended_copies; /* objects that took a compare-and-swap to forward */
  uint64_t chain_steps;      /* links that chain skipping walked */
  uint64_t chain_splitters;  /* roots that it found */
  uint64_t ephemeron_steps;
  uint64_t finalizer_steps;
  uint64_t gpu_sent_bytes;      /* to the device, in pauses */
  uint64_t gpu_refreshed_bytes; /* to the device, between pauses */
  uint64_t gpu_received_bytes;
  uint64_t gpu_launches;    /* of kernels */
  uint64_t gpu_sweeps;      /* levels that the device marked by a sweep, and not depth first */
  uint64_t gpu_spills;      /* objects that found a warp's stack full */
  uint64_t evacuated_bytes; /* of old objects that minor collections moved out of sparse regions */
  uint64_t reserved[3];
} jd_work;

/* A heap's totals since its creation. Later versions add fields at the end only. */
typedef struct jd_stats {
  uint64_t minor_count;
  uint64_t full_count;
  uint64_t live_bytes;      /* after the last collection; a minor one counts all old objects as live */
  uint64_t committed_bytes; /* memory held for objects, side tables aside */
  uint64_t allocated_bytes;
  uint64_t max_heap_bytes;
  uint64_t nursery_bytes; /* what may be allocated between the last collection and the next */
  uint64_t external_bytes;
  uint64_t pinned_bytes; /* in the regions that hold the small objects of jd_allocate_pinned */
  uint64_t
      pin_waste_bytes;    /* unused around what jd_pin has held in place since old objects were last freed */
  uint64_t scratch_bytes; /* worklists, at their largest */
  uint64_t workers;       /* at most this many take part in a pause */
  double total_pause_ms;
  double max_pause_ms;
  double last_pause_ms;
  jd_work work;
  uint64_t cycles;        /* concurrent collections of the old objects that have ended */
  uint64_t tenures;       /* minor collections that made the nursery old where it was */
  uint64_t undone_copies; /* those of them that first tried to copy it */
  uint64_t step_ns;       /* spent on collection outside pauses, by any thread */
  uint64_t assist_ns;     /* that mutators spent on that, and on committing and returning memory */
  uint64_t stall_ns;      /* that mutators waited for the collector outside pauses */
  uint64_t list_bytes;    /* for handles, stacks, pins, ephemerons and finalizers; part of committed_bytes */
} jd_stats;

/* Fills the first `size` bytes of `stats`: pass sizeof(jd_stats). From any thread. */
JD_API void jd_heap_stats(jd_heap*, jd_stats* stats, size_t size) JD_NOEXCEPT;

typedef struct jd_phase {
  const char* name;
  double ms;
} jd_phase;

/* A concurrent collection of the old objects. */
typedef struct jd_cycle {
  const char* marker;  /* "cpu", "gpu", "emulated" */
  const char* cause;   /* as for a pause, or "nepotism" */
  double start_ms;     /* since the heap's creation */
  double cpu_ms;       /* of its steps, on all threads */
  uint64_t live_bytes; /* at its snapshot */
} jd_cycle;

/* One pause, as in a line of the log. */
typedef struct jd_pause {
  jd_collection kind;
  /* "allocation", "explicit", "external", "stress", "shrink", "walk", "cycle", "fragmentation" */
  const char* cause;
  const char* marker;        /* "cpu", "gpu", "emulated" */
  const char* marker_reason; /* why that one, in a few words; empty in a minor collection */
  double start_ms;           /* since the heap's creation */
  double pause_ms;           /* from the stop request until mutators run again */
  double safepoint_ms;       /* the part spent waiting for mutators to stop */
  double cpu_ms;
  const jd_phase* phases;
  size_t phase_count;
  uint64_t workers; /* that took part */
  uint64_t live_bytes;
  uint64_t committed_bytes;
  uint64_t gpu_memory_bytes; /* the most that the heap has had on the device so far */
  jd_work work;
  double assist_ms; /* that mutators spent on the collector's work since the last pause */
  double stall_ms;  /* that they waited for it */
  bool tenured;     /* the nursery became old where it was */
  bool undone;      /* after a copy that was abandoned */
  /* Afterwards: "idle", "preparing", "marking", "clearing", "reviving", "sweeping", "evacuating" */
  const char* cycle_phase;
  const jd_cycle* cycle; /* the one that this pause ended, or NULL */
} jd_pause;

/* Calls `callback` after each pause, on the thread that collected, while the other mutators already run.
 * A pause that the heap made for an idle program is reported just before the next. Calls never overlap. It
 * may call jd_heap_stats, but nothing that takes a mutator. NULL removes it; a call that another mutator has
 * begun may still finish, so keep `context` until this thread's next pause. */
typedef void (*jd_pause_callback)(const jd_pause*, void* context);
JD_API void jd_on_pause(jd_heap*, jd_pause_callback callback, void* context) JD_NOEXCEPT;

/* Runs a full collection, and in its pause calls `visit` once for each live object. `visit` may read objects
 * and call jd_type_name, and nothing else of this heap. The addresses are stale once jd_walk returns.
 * Collects. */
typedef void (*jd_visitor)(jd_object*, void* context);
JD_API void jd_walk(jd_mutator*, jd_visitor visit, void* context) JD_NOEXCEPT;

typedef struct jd_census_row {
  jd_type type;
  const char* name;
  uint64_t objects;
  uint64_t bytes;
} jd_census_row;

/* Counts the live objects of each type that has any, most bytes first. Writes at most `capacity` rows, and
 * returns how many there are. Collects. */
JD_API size_t jd_census(jd_mutator*, jd_census_row* rows, size_t capacity) JD_NOEXCEPT;

/* Writes the live objects in the .heapsnapshot format of Chrome's DevTools. False, with jd_last_error set, if
 * the file cannot be written. Collects. */
JD_API bool jd_write_snapshot(jd_mutator*, const char* path) JD_NOEXCEPT;

#endif
