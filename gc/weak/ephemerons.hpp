// Ephemerons. Their key and value are raw bytes, so tracing ignores them, on the CPU and the GPU alike; the
// heap lists them.
//
// After the strong trace, the values of live ephemerons with live keys are traced in parallel rounds, for as
// long as a round settles a good share of what is left. What remains are chains, and one thread finishes
// them. A sweep in each direction settles those that were made in order. For the rest, a table keyed by the
// object that each ephemeron waits for keeps the work linear.
//
// A minor collection looks only at the `recent` ones: those that are young or hold something young.
#pragma once

#include <functional>
#include <vector>

#include "gc/scheduler/worker_pool.hpp"
#include "gc/space/reservation.hpp"
#include "gc/trace/trace.hpp"

namespace jackdaw {

// The raw bytes of an object of JD_EPHEMERON_TYPE.
struct Ephemeron {
  jd_value key, value;
  bool cleared;
  bool recent, settled;  // whether it is on each list

  static Ephemeron& of(const Word* object) {
    return *reinterpret_cast<Ephemeron*>(const_cast<Word*>(object) + 1);
  }
};

class Ephemerons {
 public:
  Ephemerons(const Reservation& reservation, WorkerPool& pool) : reservation_(reservation), pool_(pool) {}

  // For a new ephemeron, or one whose value has been set. The caller holds the heap's lock.
  void note_change(Word* object);

  bool empty() const { return recent_.empty() && settled_.empty(); }

  // A collection calls these in order. It may trace twice, around reviving finalizable objects.
  void begin(jd_collection kind);
  void trace_values(Trace& trace, jd_work& work);
  void clear_dead_keys(const Trace& trace);
  void drop_dead(const Trace& trace);
  void end_minor();

  // `relocate` gives where a value will be, before anything has moved.
  void end_full(const std::function<jd_value(jd_value)>& relocate);

 private:
  Ephemeron& at(jd_value reference) const { return Ephemeron::of(reservation_.object_of(reference)); }

  // Zero if the ephemeron and its key have both been reached; otherwise one that has not.
  jd_value awaited_by(jd_value& reference, const Trace& trace) const;
  // The same, and if zero, adds the value to the trace.
  jd_value try_resolve(jd_value& reference, Trace& trace, jd_work& work);

  // Each tries every pending ephemeron once, and returns how many it resolved.
  size_t resolve_together(Trace& trace, jd_work& work);
  template <class Entries>
  size_t resolve_in_turn(Entries&& entries, Trace& trace, jd_work& work);

  void resolve_by_table(Trace& trace, jd_work& work);

  const Reservation& reservation_;
  WorkerPool& pool_;
  std::vector<jd_value> recent_, settled_;
  // During a collection: all that it looks at, and the unresolved.
  std::vector<jd_value> collected_, pending_;
};

}  // namespace jackdaw
