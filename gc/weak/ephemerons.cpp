#include "gc/weak/ephemerons.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

#include "gc/scheduler/filter.hpp"

namespace jackdaw {
namespace {

// Which of the pending ephemerons wait for which heap word: a chained hash table that allocates once.
class WaitingTable {
 public:
  explicit WaitingTable(size_t waiters) : buckets_(std::bit_ceil(waiters), none), entries_(waiters) {}

  void add(size_t waiter, size_t word) { entries_[waiter] = {word, std::exchange(bucket(word), waiter)}; }

  // Removes the waiters for `word`, and appends them to `ready`.
  void take(size_t word, std::vector<size_t>& ready) {
    for (size_t* link = &bucket(word); *link != none;) {
      Entry& entry = entries_[*link];
      if (entry.word == word)
        ready.push_back(std::exchange(*link, entry.next));
      else
        link = &entry.next;
    }
  }

 private:
  static constexpr size_t none = SIZE_MAX;
  struct Entry {
    size_t word, next;
  };

  // Neighbours in the heap share a line of buckets, since chains are often made in order.
  size_t& bucket(size_t word) { return buckets_[(mix(word / 256) + word / 2) & (buckets_.size() - 1)]; }

  std::vector<size_t> buckets_;
  std::vector<Entry> entries_;
};

// An ephemeron may straddle two lines.
struct MemoryOf {
  const Reservation& reservation;

  std::array<const void*, 2> operator()(jd_value reference) const {
    const Word* object = reservation.object_of(reference);
    return {object, object + sizeof(Ephemeron) / word_bytes};
  }
};

}  // namespace

void Ephemerons::note_change(Word* object) {
  Ephemeron& ephemeron = Ephemeron::of(object);
  if (ephemeron.recent) return;
  recent_.push_back(reservation_.reference_to(object));
  store_relaxed(ephemeron.recent, true);
}

void Ephemerons::begin(jd_collection kind) {
  if (kind == JD_FULL) {
    filter(pool_, recent_, MemoryOf{reservation_},
           [&](jd_value reference) { return !at(reference).settled; });
    settled_.insert(settled_.end(), recent_.begin(), recent_.end());
    recent_.clear();
  }
  collected_.swap(kind == JD_FULL ? settled_ : recent_);
  pending_ = collected_;
}

jd_value Ephemerons::awaited_by(jd_value& reference, const Trace& trace) const {
  if (!trace.survives(reference)) return reference;
  jd_value& key = at(reference).key;
  return trace.survives(key) ? 0 : key;
}

jd_value Ephemerons::try_resolve(jd_value& reference, Trace& trace, jd_work& work) {
  ++work.ephemeron_steps;
  const jd_value awaited = awaited_by(reference, trace);
  if (!awaited) trace.add_roots({&at(reference).value, 1});
  return awaited;
}

size_t Ephemerons::resolve_together(Trace& trace, jd_work& work) {
  const size_t before = pending_.size();
  work.ephemeron_steps += before;
  const auto unreached = filter_aside<jd_value*>(
      pool_, pending_, MemoryOf{reservation_}, [&](jd_value& reference, auto& values) {
        if (awaited_by(reference, trace)) return true;
        if (jd_value& value = at(reference).value; !trace.survives(value)) values.push_back(&value);
        return false;
      });
  for (size_t i = 0; i < unreached.size(); ++i) {
    __builtin_prefetch(unreached[std::min(i + tuning::items_ahead, unreached.size() - 1)]);
    trace.add_roots({unreached[i], 1});
  }
  trace.run();
  return before - pending_.size();
}

template <class Entries>
size_t Ephemerons::resolve_in_turn(Entries&& entries, Trace& trace, jd_work& work) {
  for (jd_value& reference : entries) {
    if (try_resolve(reference, trace, work)) continue;
    reference = 0;
    trace.run_watched();
  }
  return std::erase(pending_, 0);
}

void Ephemerons::trace_values(Trace& trace, jd_work& work) {
  size_t resolved = 0;
  do {
    resolved = resolve_together(trace, work);
    if (resolved == 0) return;
  } while (resolved * tuning::ephemeron_round_divisor >= pending_.size());
  if (resolve_in_turn(pending_ | std::views::reverse, trace, work) == 0) return;
  if (resolve_in_turn(pending_, trace, work) != 0 && !pending_.empty()) resolve_by_table(trace, work);
}

void Ephemerons::resolve_by_table(Trace& trace, jd_work& work) {
  WaitingTable table(pending_.size());
  std::vector<size_t> ready;
  const auto advance = [&](size_t waiter) {
    if (const jd_value awaited = try_resolve(pending_[waiter], trace, work))
      table.add(waiter, jd_decode(&reservation_.decoder(), awaited));
    else
      pending_[waiter] = 0;
  };
  for (size_t waiter = 0; waiter < pending_.size(); ++waiter) advance(waiter);
  do {
    ready.clear();
    for (const size_t word : trace.run_watched()) table.take(word, ready);
    for (const size_t waiter : ready) advance(waiter);
  } while (!ready.empty());
  std::erase(pending_, 0);
}

// Unreached ephemerons are cleared too, in case finalization revives them.
void Ephemerons::clear_dead_keys(const Trace& trace) {
  filter(pool_, pending_, MemoryOf{reservation_}, [&](jd_value reference) {
    Ephemeron& ephemeron = at(reference);
    if (trace.survives(ephemeron.key)) return true;
    ephemeron.key = ephemeron.value = 0;
    ephemeron.cleared = true;
    return false;
  });
}

void Ephemerons::drop_dead(const Trace& trace) {
  filter(pool_, collected_, MemoryOf{reservation_},
         [&](jd_value& reference) { return trace.survives(reference) && !at(reference).cleared; });
  pending_.clear();
}

void Ephemerons::end_minor() {
  const auto newly_settled = filter_aside<jd_value>(
      pool_, collected_, MemoryOf{reservation_}, [&](jd_value reference, auto& settled) {
        Ephemeron& ephemeron = at(reference);
        ephemeron.recent = reservation_.may_be_young(reference) || reservation_.may_be_young(ephemeron.key) ||
                           reservation_.may_be_young(ephemeron.value);
        if (!ephemeron.recent && !std::exchange(ephemeron.settled, true)) settled.push_back(reference);
        return ephemeron.recent;
      });
  settled_.insert(settled_.end(), newly_settled.begin(), newly_settled.end());
  recent_.swap(collected_);
}

void Ephemerons::end_full(const std::function<jd_value(jd_value)>& relocate) {
  filter(pool_, collected_, MemoryOf{reservation_}, [&](jd_value& reference) {
    Ephemeron& ephemeron = at(reference);
    ephemeron = {relocate(ephemeron.key), relocate(ephemeron.value), false, false, true};
    reference = relocate(reference);
    return true;
  });
  settled_.swap(collected_);
  if (pending_.capacity() > 4 * settled_.size()) {
    settled_.shrink_to_fit();
    pending_.shrink_to_fit();
  }
}

}  // namespace jackdaw
