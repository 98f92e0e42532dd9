// Marks a cycle's snapshot a turn at a time, with the drain loop and the victim choice of a pause.
//
// Each seat has a worker's stack and a steal queue. A seat without tasks takes grey objects from the barrier,
// then more of the roots, and then steals. One with tasks always keeps its oldest on offer, since its thread
// may be put aside at any moment. Marking is over when, with every seat held and the mutators' buffers
// empty, no task is left anywhere.
//
// A seat that has waited long on a chain searches for more roots along it before it goes on.
#pragma once

#include "gc/mark/mark_visitor.hpp"
#include "gc/scheduler/seats.hpp"
#include "gc/trace/chain_skipper.hpp"

namespace jackdaw {

class SnapshotMarker {
 public:
  SnapshotMarker(const Options& options, Space& space, Seats& seats);

  // ---- In a pause ----
  // The roots must stay as they are until marking is over.
  void start(const WordList& roots);

  // With every seat held.
  void abandon();
  void report(jd_work& work);

  // ---- From a seat ----
  // One turn, or as much of the search for a chain. False if the seat finds nothing to do. Throws
  // std::bad_alloc.
  bool advance(unsigned seat, Watcher watcher);

  // For roots from which a device has marked so many words. No seat may be marking.
  void skip_roots(size_t words);

  // Before the seat is left.
  enum class Sharing { with_others, none };
  void end_step(unsigned seat, Sharing sharing);

  // Adds roots to the seat's tasks.
  Trace& trace(unsigned seat) { return members_[seat]; }
  jd_work& work(unsigned seat) { return members_[seat].worker.work; }

  // Returns what marking has used. From the first seat, once it is over.
  void release();

  // ---- From any thread ----
  // Whether only grey objects are left, and whether nothing is. Exact while every seat is held.
  bool is_nearly_done() const {
    return !next_roots_.load(std::memory_order_relaxed) && !seats_.any_has_tasks();
  }
  bool is_done() const { return is_nearly_done() && space_.greys.empty(); }

  bool has_tasks_to_spare() const { return queues_.any_offered(); }
  size_t marked_bytes() const { return marked_words_.load(std::memory_order_relaxed) * word_bytes; }

 private:
  using Visitor = MarkVisitor<Marking::snapshot>;

  struct Member final : Trace {
    Member(Space& space, GreyOverflow& overflow) : visitor(space, worker, overflow) {
      worker.stack.overflow = &overflow;
    }
    bool survives(jd_value& value) const override { return visitor.survives(value); }
    void add_roots(Slots roots) override { push_roots(visitor, worker.stack, roots); }

    TraceWorker worker;
    Visitor visitor;
    size_t waits = 0, turns = 0;
    bool searches = false;  // for a chain
  };

  bool find_tasks(unsigned seat);
  bool take_greys(TaskStack& stack);
  void start_search(Member& member);

  const Options& options_;
  Space& space_;
  Seats& seats_;
  GreyOverflow overflow_;
  StealQueues queues_;
  std::deque<Member> members_;
  std::atomic<WordList::Chunk*> next_roots_{nullptr};
  std::atomic<size_t> marked_words_{0};

  std::atomic<bool> chains_taken_{false};  // whoever sets it owns the next member
  std::optional<ChainSkipper> chains_;
  std::atomic<size_t> waits_to_skip_{0};
};

}  // namespace jackdaw
