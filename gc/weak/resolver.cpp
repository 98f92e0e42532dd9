#include "gc/weak/resolver.hpp"

namespace jackdaw {
namespace {

Ephemeron& at(Word entry) { return Ephemeron::of(entry::object(entry)); }

}  // namespace

// Sets the entry's flags if it waits for nothing.
jd_value Resolver::awaited_by(Word& entry, const Trace& trace) const {
  if (!entry::survives(entry, reservation_, trace)) return reservation_.reference_to(entry::object(entry));
  Ephemeron& ephemeron = at(entry);
  if (ephemeron.is_cleared()) {
    entry |= entry::resolved | entry::dead;
    return 0;
  }
  if (!trace.survives(ephemeron.key)) return ephemeron.key;
  const jd_value value = load_acquire(ephemeron.value);
  jd_value moved = value;
  entry |= entry::resolved | (trace.survives(moved) ? 0 : entry::value_due);
  if (moved != value) store_release(ephemeron.value, moved);
  return 0;
}

size_t Resolver::resolve(Chunk& chunk, const Trace& trace) const {
  size_t count = 0;
  entry::for_each(chunk, entry::resolved, 0, [&](Word& entry) { count += !awaited_by(entry, trace); });
  return count;
}

void Resolver::add_values(Chunk& chunk, Trace& trace) {
  entry::for_each(chunk, entry::value_due, entry::value_due, [&](Word& entry) {
    entry -= entry::value_due;
    trace.add_roots({&at(entry).value, 1});
  });
}

jd_value Resolver::try_resolve(Word& entry, Trace& trace) const {
  const jd_value awaited = awaited_by(entry, trace);
  if (entry & entry::value_due) trace.add_roots({&at(entry -= entry::value_due).value, 1});
  return awaited;
}

void Resolver::wait(uint32_t waiter, jd_value awaited) {
  const size_t word = reservation_.word_of(awaited);
  table_->waiters[waiter].word = word;
  table_->waiters[waiter].next = std::exchange(table_->bucket(word), waiter);
}

void Resolver::resolve_or_wait(Word& entry, Trace& trace) {
  const jd_value awaited = try_resolve(entry, trace);
  if (!awaited) return;
  table_->waiters[++table_->count].entry = &entry;
  wait(table_->count, awaited);
}

// Those that it takes out go back only afterwards, since one may land in the same bucket.
size_t Resolver::wake(size_t word, Trace& trace) {
  uint32_t woken = 0;
  for (uint32_t* link = &table_->bucket(word); *link;) {
    WaitingTable::Waiter& waiter = table_->waiters[*link];
    if (waiter.word == static_cast<uint32_t>(word))
      woken = std::exchange(*link, std::exchange(waiter.next, woken));
    else
      link = &waiter.next;
  }
  size_t count = 0;
  for (; woken; ++count) {
    const uint32_t waiter = std::exchange(woken, table_->waiters[woken].next);
    if (const jd_value awaited = try_resolve(*table_->waiters[waiter].entry, trace)) wait(waiter, awaited);
  }
  return count;
}

void Resolver::clear_dead_keys(Chunk& chunk, const Trace& trace) const {
  entry::for_each(chunk, entry::resolved, 0, [&](Word& entry) {
    Ephemeron& ephemeron = at(entry);
    if (!ephemeron.is_cleared() && trace.survives(ephemeron.key)) return;
    ephemeron.clear();
    entry |= entry::resolved | entry::dead;
  });
}

void Resolver::drop_dead(Chunk& chunk, const Trace& trace) const {
  chunk.filter([&](Word& entry) {
    const bool alive =
        !(entry & entry::dead) && (entry & entry::resolved || entry::survives(entry, reservation_, trace));
    entry &= ~entry::flags;
    return alive;
  });
}

}  // namespace jackdaw
