// The drain loop: the one hot path of both copying and marking.
//
// It runs for one turn, with its state in registers and no look at other workers. An edge to an object near
// the last one is followed at once; any other waits in the prefetch ring, so that many misses are in flight.
// Of an object's children the nearest goes first, so that a structure is read, and copied, in the order that
// it was built or in its reverse.
//
// A Visitor is a small constant value that says what a visit does:
//   load(slot)                its value
//   decoder()                 gives the index of the word that a value refers to
//   wants(word)               whether that is an object of this collection
//   task_for(slot, word)      the task for an edge, and target(task), its word again
//   object(word), prefetch(edge)
//   visit(edge, scan)         if the object is new, returns scan(Visit); otherwise Next::repeat
//   expand_cards(stack)       if `has_cards`: replaces cards on top by their remembered slots; counts those
#pragma once

#include <cstdlib>

#include "gc/object/shape.hpp"
#include "gc/trace/context.hpp"
#include "gc/trace/trace.hpp"

namespace jackdaw {

// A newly reached object.
struct Visit {
  Shape shape;            // its slots, and the words that the visit touched
  const jd_value* slots;  // to read
  Task first;             // where the first of them now lives

  Visit after(size_t raw_slots) const {
    return {{shape.slots - raw_slots, shape.words, shape.is_plain},
            slots + raw_slots,
            first + raw_slots * word_bytes};
  }
};

// What the loop does after a visit.
enum class Next { repeat, pop, follow };

struct Turn {
  size_t steps;
  size_t waits;  // in sixteenths of a miss, the time spent with too few edges to overlap
};

inline constexpr size_t wait_units = 16;

// The most that the visits of one turn push.
inline constexpr size_t turn_room = tuning::steps_per_turn * tuning::inline_slots;

enum class Watch { off, on };

inline ptrdiff_t offset(size_t word, size_t from) { return static_cast<ptrdiff_t>(word - from); }

enum class TagSet { one, maybe_several };

// Calls `found(edge)` for each wanted edge of `count` slots, the last first.
template <class Visitor, class Found>
[[gnu::always_inline]] inline void for_each_edge(const Visitor& visitor, const jd_value* slots, Task first,
                                                 size_t count, TagSet tags, Found found) {
  while (count-- > 0) {
    const jd_value value = visitor.load(slots[count]);
    const size_t word = tags == TagSet::one ? jd_decode_any_tag(&visitor.decoder(), value)
                                            : jd_decode(&visitor.decoder(), value);
    if (visitor.wants(word)) found(Edge{visitor.task_for(first + count * word_bytes, word), word});
  }
}

template <class Visitor, class Found>
[[gnu::always_inline]] inline void for_each_edge(const Visitor& visitor, Visit visit, Found found) {
  for_each_edge(visitor, visit.slots, visit.first, visit.shape.slots,
                visit.shape.is_plain ? TagSet::one : TagSet::maybe_several, found);
}

// Sorts the edges of one object so that the nearest is on top, if they lie as a tree's subtrees do: all on
// one side of it, and one close by. Otherwise their order says nothing of the program's.
template <class Visitor>
[[gnu::noinline]] bool sort_subtrees(const Visitor& visitor, std::span<Task> tasks, size_t parent) {
  std::array<size_t, tuning::inline_slots> distances;
  size_t above = 0, nearest = SIZE_MAX;
  for (size_t i = 0; i < tasks.size(); ++i) {
    const size_t word = visitor.target(tasks[i]);
    above += word > parent;
    nearest = std::min(nearest, distances[i] = std::abs(offset(word, parent)));
  }
  if (nearest >= tuning::near_words || (above != 0 && above != tasks.size())) return false;
  for (size_t next = 1; next < tasks.size(); ++next)
    for (size_t i = next; i > 0 && distances[i - 1] < distances[i]; --i) {
      std::swap(distances[i - 1], distances[i]);
      std::swap(tasks[i - 1], tasks[i]);
    }
  return true;
}

// Replaces a range by the edges of its first slots and ranges for the others. Returns the steps that this is
// worth.
template <class Visitor>
[[gnu::noinline]] size_t expand(const Visitor& shared, TraceWorker& worker, Task range) {
  const Visitor visitor = shared;
  TaskStack& stack = worker.stack;
  const Task first = task::first(range);
  size_t count = task::count(range);
  if constexpr (Visitor::has_cards) {
    if (task::is_card(range)) {
      *stack.top++ = range;
      const size_t slots = visitor.expand_cards(stack);
      stack.reserve(turn_room);
      worker.work.remembered_slots += slots;
      return tuning::cards_at_once * 4 + slots / 4;
    }
  }
  stack.reserve(2 * tuning::slice_slots + turn_room);
  Task* top = stack.top;
  for (; count > tuning::slice_slots; count /= 2)
    *top++ = task::range(first + count / 2 * word_bytes, count - count / 2);
  // A slice is read backward, which hides from the hardware that the next one follows it.
  if (top != stack.bottom && task::first(top[-1]) == first + count * word_bytes)
    for (size_t slot = 0; slot < tuning::slice_slots; slot += line_words)
      __builtin_prefetch(task::slot(first) + count + slot);
  Task* const edges = top;
  const auto push = [&](Edge edge) { *top++ = edge.task; };
  if (has_one_tag(visitor.decoder()))
    for_each_edge(visitor, task::slot(first), first, count, TagSet::one, push);
  else
    for_each_edge(visitor, task::slot(first), first, count, TagSet::maybe_several, push);
  // Elements that lie in a row are a stream, and need no ring even for the first of them.
  if (top - edges > ptrdiff_t{tuning::narrow_frontier}) {
    const size_t start = visitor.target(top[-1]), second = visitor.target(top[-2]);
    if (is_near(second, start) &&
        std::abs(offset(visitor.target(*edges), start)) < (top - edges) * ptrdiff_t{tuning::near_words})
      worker.last_word = start;
  }
  stack.top = top;
  return 1 + count / 8;
}

template <Watch watch, class Visitor>
[[gnu::noinline]] Turn drain(const Visitor& shared, TraceWorker& worker) {
  using tuning::ring_size;
  const Visitor visitor = shared;
  TaskStack& stack = worker.stack;
  PrefetchRing& ring = worker.ring;
  stack.reserve(turn_room);
  Task* top = stack.top;
  Edge edge{0, worker.last_word};
  ptrdiff_t steps_left = tuning::steps_per_turn;
  size_t other_steps = 0, waits = 0;  // the steps that reached no new object
  const auto spend = [&](size_t steps) __attribute__((always_inline)) {
    steps_left -= static_cast<ptrdiff_t>(steps);
    other_steps += steps;
  };

  // Leaves `edge` at the child to follow, or else at the end of the object.
  const auto scan = [&](Visit visit) __attribute__((always_inline)) {
    const size_t slots = visit.shape.slots, words = visit.shape.words;
    const size_t parent = edge.word;
    if constexpr (watch == Watch::on) worker.reached[worker.reached_count++] = parent;
    --steps_left;
    edge.word += words;
    if (words > tuning::words_per_step) {
      spend(words / tuning::words_per_step);
      if (slots > tuning::inline_slots) {
        stack.top = top;
        stack.push_slots(visit.first, slots);
        stack.reserve(turn_room);
        top = stack.top;
        return Next::pop;
      }
    }
    Task* const siblings = top;
    Edge first{}, last{};
    ptrdiff_t rises = 0;  // 1 if the children's addresses only fall, and their number if they only rise
    for_each_edge(visitor, visit, [&](Edge child) __attribute__((always_inline)) {
      if (top == siblings) last = child;
      rises += child.word > first.word;
      first = child;
      *top++ = child.task;
    });
    if (top == siblings) return Next::pop;
    if (Visitor::kind == JD_MINOR && slots > 2 && rises > 1 && rises < top - siblings &&
        sort_subtrees(shared, {siblings, top}, parent)) {
      first = {top[-1], visitor.target(top[-1])};
    } else if (top != siblings + 1 && is_near(last.word, parent) &&
               std::abs(offset(last.word, parent)) < std::abs(offset(first.word, parent))) {
      std::reverse(siblings, top);
      first = last;
    }
    if (!is_near(first.word, parent) || steps_left <= 0) return Next::pop;
    --top;
    edge = first;
    return Next::follow;
  };

  while (steps_left > 0) {
    const size_t last_word = edge.word;
    if (top != stack.bottom) [[likely]] {
      const Task task = *--top;
      if (task::count(task) != 0) [[unlikely]] {
        stack.top = top;
        worker.last_word = last_word;
        spend(expand(shared, worker, task));
        top = stack.top;
        edge.word = worker.last_word;
        continue;
      }
      const Edge popped{task, visitor.target(task)};
      if (is_near(popped.word, last_word)) {
        edge = popped;
      } else {
        visitor.prefetch(popped);
        ring.prefetch_around(visitor.object(popped.word));
        const bool full = ring.size() == ring_size;
        if (full) edge = ring.pop(last_word);
        ring.push(popped);
        if (!full) continue;
      }
    } else if (ring.size() != 0) {
      if (ring.size() <= tuning::narrow_frontier) waits += wait_units >> (std::bit_width(ring.size()) - 1);
      edge = ring.pop(last_word);
    } else {
      break;
    }

    size_t position = last_word;
    Next next = Next::follow;
    while ((next = visitor.visit(edge, scan)) == Next::follow) position = edge.word;
    if (next == Next::repeat) {
      spend(1);
      edge.word = position;  // a look at a shared object does not end a stream
    }
  }

  const auto steps = static_cast<size_t>(tuning::steps_per_turn - steps_left);
  stack.top = top;
  ring.adapt();
  worker.last_word = edge.word;
  worker.work.traced_objects += steps - other_steps;
  return {steps, waits};
}

// One turn, with a watcher if there is one.
template <class Visitor>
Turn drain(const Visitor& visitor, TraceWorker& worker, Watcher watcher) {
  if (!watcher) return drain<Watch::off>(visitor, worker);
  const Turn turn = drain<Watch::on>(visitor, worker);
  for (const size_t word : std::span(worker.reached).first(std::exchange(worker.reached_count, 0)))
    watcher(word);
  return turn;
}

// A few are read at once.
template <class Visitor>
void push_roots(const Visitor& visitor, TaskStack& stack, Slots roots) {
  if (roots.size() > tuning::inline_slots) return stack.push_slots(task::at(roots.data()), roots.size());
  for_each_edge(visitor, roots.data(), task::at(roots.data()), roots.size(), TagSet::maybe_several,
                [&](Edge edge) { stack.push(edge.task); });
}

}  // namespace jackdaw
