// The objects that wait to be finalized, in the order of the calls, and the queue of those that have died.
// The caller holds the heap's lock.
//
// Each of the two has an old part and a recent one, which starts at the first entry that may be young. A
// minor collection looks only at the recent parts.
#pragma once

#include "gc/roots/root_copy.hpp"
#include "gc/weak/ephemerons.hpp"

namespace jackdaw {

class Finalizers {
 public:
  Finalizers(Space& space, WorkerPool& pool)
      : old(space.list_bytes),
        old_queue(space.list_bytes),
        reservation_(space.reservation),
        candidates_(space.candidates),
        pool_(pool),
        recent_(space.list_bytes),
        recent_queue_(space.list_bytes),
        revived_(space.list_bytes) {}

  // A cycle borrows the entries of its snapshot, and adds to the queue, which holds references.
  WordList old, old_queue;

  void add(const Word* object) { recent_.push_back(entry::of(object)); }

  // Whether no object waits to die.
  bool empty() const { return recent_.empty() && old.empty(); }
  size_t recent_count() const { return recent_.size() + recent_queue_.size(); }

  // Null if the queue is empty.
  Word* next();

  // The queue's entries are roots.
  void for_each_queued(jd_collection kind, FunctionRef<void(Slots)> visit) const;

  // Sets aside the objects that `trace` has not reached, and makes them its roots. Says whether there are
  // any. queue_revived follows once they have been traced.
  bool revive(jd_collection kind, Trace& trace, jd_work& work);
  void queue_revived(jd_collection kind) { (kind == JD_FULL ? old_queue : recent_queue_).append(revived_); }

  // These are as for ephemerons.
  void end_minor();
  void relocate(Relocate moved);
  void copy_recent(RootCopy& copy) const;
  void save();
  void restore();

  // Copies the old part of the queue for a snapshot. copy_some says whether all has been copied.
  void begin_copying() { copied_ = 0; }
  bool copy_some(RootCopy& copy);

 private:
  const Reservation& reservation_;
  Candidates& candidates_;
  WorkerPool& pool_;
  WordList recent_, recent_queue_, revived_;
  Vector<Word> saved_;
  size_t copied_ = 0;  // of the first entries of the queue
};

}  // namespace jackdaw
