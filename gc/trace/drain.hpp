// The drain loop: the one hot path of both copying and marking.
//
// It runs for one turn, with its state in registers and no look at other workers. An edge to an object near
// the last one is followed at once; any other waits in the prefetch ring, so that many misses are in flight.
//
// A Visitor is a small constant value that says what a visit does:
//   decode(value)           the index of the word that a value refers to
//   wants(word)             whether that is an object of this collection
//   task_for(slot, word)    the task for an edge, and target(task), its word again
//   prefetch(edge)
//   visit(edge)             a Visit
//   expand_card(card, stack)  pushes a card's remembered slots and returns how many there were; only if
//   `has_cards`
#pragma once

#include "gc/trace/context.hpp"

namespace jackdaw {

// The slots that a visit leaves to scan. `words` is zero if the object had been reached before.
struct Visit {
  size_t words = 0;
  const jd_value* slots = nullptr;  // to read
  Task first = 0;                   // where the first of them now lives
  size_t count = 0;
};

struct Turn {
  size_t steps;
  size_t waits;  // in sixteenths of a miss, the time spent with too few edges to overlap
};

inline constexpr size_t wait_units = 16;

enum class Watch { off, on };

inline bool is_near(size_t word, size_t other) {
  return word - other + tuning::near_words < 2 * tuning::near_words;
}

// Pushes the wanted edges of `count` slots, the first on top. Leaves in `top_word` the target of the last one
// pushed.
template <class Visitor>
[[gnu::always_inline]] inline Task* push_edges(const Visitor& visitor, Task* top, const jd_value* slots,
                                               Task first, size_t count, size_t& top_word) {
  const auto push = [&](size_t index) {
    const size_t word = visitor.decode(slots[index]);
    if (!visitor.wants(word)) return;
    *top++ = visitor.task_for(first + index * word_bytes, word);
    top_word = word;
  };
  if (count == 2) {  // the commonest count, worth a path with no loop
    push(1);
    push(0);
  } else {
    while (count > 0) push(--count);
  }
  return top;
}

// Replaces a range by the edges of its first slots and ranges for the others. Returns the steps that this is
// worth.
template <class Visitor>
[[gnu::noinline]] int expand(const Visitor& shared, TraceWorker& worker, Task range) {
  const Visitor visitor = shared;
  TaskStack& stack = worker.stack;
  const Task first = task::first(range);
  size_t count = task::count(range), top_word = 0;
  stack.reserve(tuning::range_slots + tuning::steps_per_turn * tuning::inline_slots);
  if constexpr (Visitor::has_cards) {
    if (first & task::card) {
      const size_t slots = visitor.expand_card(task::slot(first), stack);
      worker.work.remembered_slots += slots;
      return static_cast<int>(4 + slots / 4);
    }
  }
  for (; count > tuning::slice_slots; count /= 2)
    *stack.top++ = task::range(first + count / 2 * word_bytes, count - count / 2);
  stack.top = push_edges(visitor, stack.top, task::slot(first), first, count, top_word);
  return static_cast<int>(1 + count / 8);
}

template <Watch watch, class Visitor>
[[gnu::noinline]] Turn drain(const Visitor& shared, TraceWorker& worker) {
  using tuning::ring_size;
  const Visitor visitor = shared;
  TaskStack& stack = worker.stack;
  stack.reserve(tuning::steps_per_turn * tuning::inline_slots);
  Task *top = stack.top, *bottom = stack.bottom;
  unsigned head = worker.ring.head, tail = worker.ring.tail;
  size_t last = worker.last_word, waits = 0, objects = 0;
  ptrdiff_t steps_left = tuning::steps_per_turn;

  const auto with_stack = [&](auto action) __attribute__((always_inline)) {
    stack.top = top;
    action();
    top = stack.top;
    bottom = stack.bottom;
  };

  while (steps_left > 0) {
    Edge edge{};
    if (top != bottom) {
      edge.task = *--top;
      if (task::count(edge.task) != 0) [[unlikely]] {
        const Task range = edge.task;
        int steps = 0;
        with_stack([&] { steps = expand(shared, worker, range); });
        steps_left -= steps;
        continue;
      }
      edge.word = visitor.target(edge.task);
      if (!is_near(edge.word, last)) {
        visitor.prefetch(edge);
        Edge& place = worker.ring.edges[tail++ % ring_size];
        const Edge oldest = place;
        place = edge;
        if (tail - head <= ring_size) continue;
        edge = oldest;
        ++head;
      }
    } else if (head != tail) {
      if (tail - head <= tuning::narrow_frontier) waits += wait_units >> (std::bit_width(tail - head) - 1);
      edge = worker.ring.edges[head++ % ring_size];
    } else {
      break;
    }

    for (;;) {
      last = edge.word;
      const Visit visit = visitor.visit(edge);
      --steps_left;
      if (visit.words == 0) break;
      ++objects;
      if constexpr (watch == Watch::on) worker.reached.push_back(last);
      if (visit.words > tuning::words_per_step) [[unlikely]] {
        steps_left -= static_cast<ptrdiff_t>(visit.words / tuning::words_per_step);
        if (visit.count > tuning::inline_slots) {
          with_stack([&] {
            stack.push_slots(visit.first, visit.count);
            stack.reserve(tuning::steps_per_turn * tuning::inline_slots);
          });
          break;
        }
      }
      edge.word = ~size_t{0} / 2;  // near nothing
      top = push_edges(visitor, top, visit.slots, visit.first, visit.count, edge.word);
      if (!is_near(edge.word, last) || steps_left <= 0) break;
      edge.task = *--top;
    }
  }

  stack.top = top;
  worker.ring.head = head;
  worker.ring.tail = tail;
  worker.last_word = last;
  worker.work.traced_objects += objects;
  return {static_cast<size_t>(tuning::steps_per_turn - steps_left), waits};
}

}  // namespace jackdaw
