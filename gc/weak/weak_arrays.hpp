// Arrays of weak references. Their entries are raw bytes, so no tracer knows of them, and the heap lists the
// arrays instead. The caller holds the heap's lock.
//
// A minor collection looks only at the entries that hold something young. It judges them before anything is
// revived, but writes them only when it can no longer be undone.
#pragma once

#include "gc/mutator/mutator_state.hpp"
#include "gc/roots/root_copy.hpp"
#include "gc/weak/ephemerons.hpp"

namespace jackdaw {

// The raw bytes of one. Its entries follow.
struct WeakArray {
  jd_value cleared;
  size_t length;

  static WeakArray& of(const Word* object) {
    return *reinterpret_cast<WeakArray*>(const_cast<Word*>(object) + 1);
  }
  Slots entries() { return {reinterpret_cast<jd_value*>(this + 1), length}; }

  // Beside mutators, whose stores win. The objects must not move meanwhile.
  void clear_dead(Slots some, const Trace& trace) const;
};

class WeakArrays {
 public:
  WeakArrays(Space& space, WorkerPool& pool)
      : old(space.list_bytes), reservation_(space.reservation), pool_(pool) {}

  // A cycle borrows those of its snapshot.
  WordList old;

  void add(const Word* array) { young_.push_back(entry::of(array)); }

  // For an entry that gets a young value, and had none.
  void note_young(WeakSlot slot);

  size_t young_entry_count() const { return changed_.size(); }
  bool empty() const { return young_.empty() && old.empty(); }

  // A collection calls these in order, around reviving finalizable objects.
  void find_dead_entries(jd_collection kind, const Trace& trace);
  void finish(jd_collection kind, const Trace& trace);

  // These are as for ephemerons.
  void end_minor();
  void relocate(Relocate moved);
  void copy_recent(RootCopy& copy) const;

 private:
  struct Change {
    Word array;
    size_t index;
    bool dead = false;
    unsigned collections = 0;  // that it has lasted through

    jd_value& value() const { return WeakArray::of(entry::object(array)).entries()[index]; }
  };

  void drop_duplicates(Vector<Change>::iterator first);
  void for_each_piece(FunctionRef<Word*(Word*)> locate, FunctionRef<void(WeakArray&, Slots)> visit);

  const Reservation& reservation_;
  WorkerPool& pool_;
  Vector<Word> young_;
  Vector<Change> changed_;
};

}  // namespace jackdaw
