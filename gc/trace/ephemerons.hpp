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
  explicit Ephemerons(const Reservation& reservation) : reservation_(reservation) {}

  // For a new ephemeron, or one whose value has been set. The caller holds the heap's lock.
  void note_change(Word* object);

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

  // Traces the value and returns zero; or returns the ephemeron or its key, whichever has yet to be reached.
  jd_value try_resolve(jd_value& reference, Trace& trace, jd_work& work);
  template <class Entries, class After>
  size_t sweep(Entries&& entries, Trace& trace, jd_work& work, After after_each);
  void resolve_by_table(Trace& trace, jd_work& work);

  const Reservation& reservation_;
  std::vector<jd_value> recent_, settled_;
  std::vector<jd_value> collected_,
      pending_;  // during a collection: all that it looks at, and the unresolved
};

}  // namespace jackdaw
