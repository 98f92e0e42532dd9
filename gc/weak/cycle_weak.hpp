// A cycle's work on the ephemerons, weak arrays and finalizable objects of its snapshot, a chunk at a time.
//
//   marking    rounds; then, if some are left, the resolver's table, for which the trace must be watched
//   clearing   clears ephemerons with white keys and white entries; lists the white finalizable objects
//   reviving   has those traced; the table wakes the ephemerons that this reaches
//   sweeping   takes what has died off the lists, before any mark is cleared
//
// Only an ephemeron that has been reached goes into the table. With rounds alone, each jd_ephemeron_get of a
// white key would cost another pass. The stages that are marked "in a pause" start with every seat held; the
// rest is done from the first seat.
#pragma once

#include "gc/weak/weak.hpp"

namespace jackdaw {

class CycleWeak {
 public:
  CycleWeak(Space& space, WeakObjects& weak)
      : reservation_(space.reservation),
        candidates_(space.candidates),
        weak_(weak),
        ephemerons_(space.list_bytes),
        arrays_(space.list_bytes),
        finalizable_(space.list_bytes),
        revived_(space.list_bytes),
        waiters_(space.list_bytes) {}

  // ---- In a pause ----
  void take_snapshot();

  // When the rounds are over and the trace has ended. False if no table is needed, or it is open already.
  bool begin_waiting();
  bool is_waiting() const { return waiting_; }

  // Each is false if the phase has nothing to do.
  bool begin_clearing();
  bool begin_reviving();

  // Queues what was revived.
  void begin_pruning();

  // Gives the lists back, at any stage.
  void finish(Trace& trace);

  // ---- In a step ----
  bool has_work() const { return has_work_.load(std::memory_order_acquire); }

  // Whether the next piece of work should wait until the trace has run dry.
  bool awaits_trace() const { return stage_ == Stage::rounds && next_ == ephemerons_.first(); }

  // Throws std::bad_alloc.
  void advance(Trace& trace, jd_work& work);

  // For each object that the trace reaches while is_waiting(). Throws std::bad_alloc.
  void wake(size_t word, Trace& trace, jd_work& work);

 private:
  enum class Stage {
    none,
    rounds,
    waiting,
    clearing,
    clearing_arrays,
    selecting,
    reviving,
    pruning_ephemerons,
    pruning_arrays,
    pruning_finalizable
  };

  void begin(Stage stage, const WordList& list);
  void end_pass();
  void add_waiter(const Word* object, Trace& trace);
  void close_table();
  void add_waiters(WordList::Chunk& chunk, Trace& trace);
  bool clear_some_entries(WordList::Chunk& chunk, const Trace& trace);
  void select_dead(WordList::Chunk& chunk, const Trace& trace);

  const Reservation& reservation_;
  Candidates& candidates_;
  WeakObjects& weak_;
  Resolver resolver_{reservation_};
  WordList ephemerons_, arrays_, finalizable_, revived_;
  WordList waiters_;  // reached, with white keys
  Stage stage_ = Stage::none;
  WordList::Chunk* next_ = nullptr;
  size_t next_array_ = 0, next_entry_ = 0;  // within that chunk
  size_t pending_ = 0, pending_before_round_ = 0;
  bool waiting_ = false, table_is_open_ = false, is_pruning_ = false;
  std::atomic<bool> has_work_{false};
};

}  // namespace jackdaw
