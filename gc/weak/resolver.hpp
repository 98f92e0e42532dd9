// Resolves listed ephemerons against a trace, for pauses and cycles alike. One is resolved once it and its
// key have both been reached; its value is then traced.
//
// Rounds over the list settle the easy ones. What remains are chains, and for those a table keyed by the
// object that each ephemeron waits for keeps the work linear in any order.
#pragma once

#include <optional>

#include "gc/space/reservation.hpp"
#include "gc/space/word_list.hpp"
#include "gc/trace/trace.hpp"
#include "gc/weak/ephemeron.hpp"

namespace jackdaw {

// An entry of a list is an object's address, with flags in its low bits while a collection lasts.
namespace entry {

inline constexpr Word resolved = 1, value_due = 2, dead = 4, flags = 7;

inline Word of(const Word* object) { return reinterpret_cast<Word>(object); }
inline Word* object(Word entry) { return reinterpret_cast<Word*>(entry & ~flags); }

// Trace::survives, for an entry.
inline bool survives(Word& entry, const Reservation& reservation, const Trace& trace) {
  const jd_value before = reservation.reference_to(object(entry));
  jd_value after = before;
  const bool alive = trace.survives(after);
  entry += after - before;
  return alive;
}

// An ephemeron may straddle two lines.
inline void prefetch(Word entry) {
  __builtin_prefetch(object(entry));
  __builtin_prefetch(object(entry) + sizeof(Ephemeron) / word_bytes);
}

// Calls `visit` for each entry whose flags within `mask` equal `wanted`.
template <class Visit>
void for_each(WordList::Chunk& chunk, Word mask, Word wanted, Visit visit) {
  const std::span entries = chunk.words();
  for (size_t i = 0; i < entries.size(); ++i) {
    const Word ahead = entries[std::min(i + tuning::items_ahead, entries.size() - 1)];
    if ((ahead & mask) == wanted) prefetch(ahead);
    if ((entries[i] & mask) == wanted) visit(entries[i]);
  }
}

}  // namespace entry

class Resolver {
 public:
  using Chunk = WordList::Chunk;

  explicit Resolver(const Reservation& reservation) : reservation_(reservation) {}

  // A round is these two for each chunk. Any worker may do the first, which returns how many it has resolved.
  size_t resolve(Chunk& chunk, const Trace& trace) const;
  static void add_values(Chunk& chunk, Trace& trace);

  // Both, for one entry that is not resolved. Returns zero if it now is, and otherwise what it waits for.
  jd_value try_resolve(Word& entry, Trace& trace) const;

  // Throws std::bad_alloc.
  void open_table(size_t waiters) { table_.emplace(waiters); }
  bool is_table_full() const { return table_->count == table_->capacity; }
  void close_table() { table_.reset(); }

  // For an entry that is not resolved, which must stay where it is.
  void resolve_or_wait(Word& entry, Trace& trace);

  // For each object that the trace reaches while the table is open. Returns how many entries that woke.
  size_t wake(size_t word, Trace& trace);

  // Clears those whose keys the trace has not reached. Unreached ones too, in case finalization revives them.
  void clear_dead_keys(Chunk& chunk, const Trace& trace) const;

  // Removes those that are cleared or unreached, and the flags of the others.
  void drop_dead(Chunk& chunk, const Trace& trace) const;

 private:
  // A chained hash table that allocates once. Waiters are numbered from one.
  struct WaitingTable {
    struct Waiter {
      Word* entry;
      uint32_t word, next;  // the low bits of what it waits for
    };

    explicit WaitingTable(size_t most)
        : capacity(most), mask(std::bit_ceil(most / 2 + 1) - 1), buckets(mask + 1), waiters(most + 1) {}

    // Neighbours in the heap share a line of buckets, since chains are often made in order.
    uint32_t& bucket(size_t word) const { return buckets[(mix(word / 256) + word / 2) & mask]; }

    size_t capacity, mask;
    Table<uint32_t> buckets;
    Table<Waiter> waiters;
    uint32_t count = 0;
  };

  jd_value awaited_by(Word& entry, const Trace& trace) const;
  void wait(uint32_t waiter, jd_value awaited);

  const Reservation& reservation_;
  std::optional<WaitingTable> table_;
};

}  // namespace jackdaw
