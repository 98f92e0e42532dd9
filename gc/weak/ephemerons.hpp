// The heap's ephemerons, and what a pause does with them.
//
// After the strong trace the workers resolve them in rounds, for as long as a round settles a good share of
// what is left. One thread finishes the chains: a sweep in each direction settles those that were made in
// order, and the resolver's table the rest.
//
// A minor collection looks only at the recent ones: those that are young or hold something young.
#pragma once

#include "gc/roots/root_copy.hpp"
#include "gc/space/space.hpp"
#include "gc/weak/resolver.hpp"

namespace jackdaw {

using Relocate = FunctionRef<jd_value(jd_value)>;

class Ephemerons {
 public:
  Ephemerons(Space& space, WorkerPool& pool)
      : settled(space.list_bytes),
        reservation_(space.reservation),
        candidates_(space.candidates),
        pool_(pool),
        recent_(space.list_bytes) {}

  // The old ones. A cycle borrows those of its snapshot.
  WordList settled;

  // For a new ephemeron, or one whose value has been set. The caller holds the heap's lock.
  void note_change(Word* object);

  // For one that minor collections will pass over. From any thread.
  void keep_in_place(const Word* object) const;

  bool empty() const { return recent_.empty() && settled.empty(); }
  size_t recent_count() const { return recent_.size(); }

  // A collection calls these in order. It may trace twice, around reviving finalizable objects.
  void begin(jd_collection kind);
  void trace_values(PauseTrace& trace, jd_work& work);
  void clear_dead_keys(const Trace& trace);
  void drop_dead(const Trace& trace);

  // After a minor collection or a tenure.
  void end_minor();

  // In a full collection: replaces each reference by where its object will be. The ephemerons themselves have
  // not moved yet.
  void relocate(Relocate moved);

  // For a snapshot at which something is young. The cycle takes the recent ones, and all that they hold, for
  // alive.
  void copy_recent(RootCopy& copy) const;

  // Around a minor collection that may be undone before drop_dead.
  void save();
  void restore();

 private:
  struct Saved {
    Word entry;
    jd_value key, value;
    bool has_young_key;
  };

  // Each tries every pending ephemeron once, and returns how many it resolved.
  size_t resolve_together(PauseTrace& trace, jd_work& work);
  enum class Direction { forward, backward };
  size_t resolve_in_turn(Direction direction, PauseTrace& trace, jd_work& work);

  bool resolve_by_table(PauseTrace& trace, jd_work& work);

  const Reservation& reservation_;
  Candidates& candidates_;
  WorkerPool& pool_;
  Resolver resolver_{reservation_};
  WordList recent_;
  WordList* collected_ = &recent_;
  std::atomic<size_t> pending_{0};
  Vector<Saved> saved_;
};

}  // namespace jackdaw
