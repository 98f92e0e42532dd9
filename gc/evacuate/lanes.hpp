// Copies a scattered structure so that it lands in depth-first order, and still overlaps its cache misses.
//
// The prefetch ring mixes some thirty subtrees in to-space, and the program would pay for that at every later
// walk. A lane is one depth-first copy, with a stack and a piece of to-space of its own. A worker's lanes
// take one step each in turn, so each one's next object has arrived by then.
//
// The drain loop hands over once nearly all its edges are far ones. It takes over again when few lanes are
// left, or when they run dry at once, as over an array of leaves, whose order the ring keeps better.
#pragma once

#include "gc/evacuate/to_space.hpp"
#include "gc/trace/drain.hpp"

namespace jackdaw {

class Lanes {
 public:
  Lanes(const Scheduler& scheduler, ToSpace& to_space) : scheduler_(scheduler) {
    for (Lane& lane : lanes_) lane.to_space = &to_space;
  }

  // What pieces may leave unused when so many regions are copied, in regions.
  static size_t waste_regions(size_t young, unsigned workers) {
    return young / tuning::lane_waste_divisor +
           workers * divide_up(2 * tuning::copy_lanes * tuning::longest_piece_words, region_words);
  }

  // Around a collection.
  void begin(bool allowed) {
    running_ = false;
    scattered_turns_ = steps_ = takes_ = 0;
    turns_to_start_ = allowed ? tuning::scattered_turns : SIZE_MAX;
  }
  void finish() {
    if (!std::exchange(has_run_, false)) return;
    for (Lane& lane : lanes_) lane.finish();
  }

  // One turn of the lanes, or of the drain loop.
  template <class Visitor>
  Turn take_turn(const Visitor& visitor, TraceWorker& worker) {
    if (running_) return advance(visitor, worker);
    const unsigned popped = worker.ring.popped();
    const Turn turn = drain<Watch::off>(visitor, worker);
    const bool scattered = turn.waits == 0 && worker.ring.popped() - popped > turn.steps - turn.steps / 4;
    scattered_turns_ = scattered ? scattered_turns_ + 1 : 0;
    if (scattered_turns_ >= turns_to_start_) start(worker);
    return turn;
  }

 private:
  struct Lane {
    Edge edge{};  // has been prefetched; no task if the lane is idle
    size_t count = 0, piece_words = tuning::first_piece_words;
    std::array<Span, 2> pieces{};  // for survivors, and for small promoted objects
    ToSpace* to_space = nullptr;
    std::array<Task, 2 * tuning::inline_slots> tasks{};

    // As ToSpace's. What is left of a piece is never too short for a filler.
    [[gnu::always_inline]] Span& room_for(size_t index, size_t words) {
      if (words > tuning::small_class_words) return to_space->room_for(index, words);
      if (pieces[index].words() < words + ToSpace::least_filler_words) [[unlikely]]
        renew(index, words + ToSpace::least_filler_words);
      return pieces[index];
    }
    void renew(size_t index, size_t least_words);
    void give_oldest(size_t given, TaskStack& stack);
    void finish();
  };

  void start(TraceWorker& worker);
  void stop(TraceWorker& worker);
  bool share_one(TaskStack& stack);
  void end_turn(TraceWorker& worker, size_t steps);

  // The oldest task, since it holds the most work. Zero if there is none.
  template <class Visitor>
  [[gnu::noinline]] Task take(const Visitor& visitor, TraceWorker& worker) {
    TaskStack& stack = worker.stack;
    if (stack.size() == 0 && !share_one(stack)) return 0;
    ++takes_;
    if (task::count(*stack.bottom) == 0) return *stack.bottom++;
    const Task newest = *--stack.top;
    if (task::count(newest) == 0) return newest;
    expand(visitor, worker, newest);
    return 0;
  }

  template <class Visitor>
  [[gnu::noinline]] Turn advance(const Visitor& shared, TraceWorker& worker) {
    const Visitor visitor = shared;
    size_t steps = 0, reached = 0;
    for (size_t round = 0; round < tuning::steps_per_turn / tuning::copy_lanes; ++round) {
      for (Lane& lane : lanes_) {
        const auto scan = [&](Visit visit) __attribute__((always_inline)) {
          ++reached;
          if (visit.shape.slots > tuning::inline_slots) {
            worker.stack.push_slots(visit.first, visit.shape.slots);
            return Next::pop;
          }
          if (lane.count > tuning::inline_slots) lane.give_oldest(lane.count / 2, worker.stack);
          for_each_edge(visitor, visit, [&](Edge child) __attribute__((always_inline)) {
            lane.tasks[lane.count++] = child.task;
          });
          return Next::pop;
        };
        if (lane.edge.task) {
          ++steps;
          visitor.visit(lane.edge, scan, lane);
        }
        lane.edge.task = lane.count != 0 ? lane.tasks[--lane.count] : take(shared, worker);
        if (!lane.edge.task) continue;
        lane.edge.word = visitor.target(lane.edge.task);
        visitor.prefetch(lane.edge);
        worker.ring.prefetch_around(visitor.object(lane.edge.word));
      }
    }
    worker.work.traced_objects += reached;
    end_turn(worker, steps);
    return {std::max<size_t>(steps, 1), 0};
  }

  const Scheduler& scheduler_;
  std::array<Lane, tuning::copy_lanes> lanes_;
  bool running_ = false, has_run_ = false;
  size_t scattered_turns_ = 0, turns_to_start_ = SIZE_MAX;  // in a row, and how many start the lanes
  size_t steps_ = 0, takes_ = 0;                            // since they were last judged
  size_t next_giver_ = 0;
};

}  // namespace jackdaw
