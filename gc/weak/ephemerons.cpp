#include "gc/weak/ephemerons.hpp"

#include <new>

namespace jackdaw {

using Chunk = WordList::Chunk;

void Ephemerons::note_change(Word* object) {
  Ephemeron& ephemeron = Ephemeron::of(object);
  if (ephemeron.recent) return;
  recent_.push_back(entry::of(object));
  store_relaxed(ephemeron.recent, true);
}

void Ephemerons::keep_in_place(const Word* object) const {
  if (!candidates_.is_open()) return;
  const Ephemeron& ephemeron = Ephemeron::of(object);
  for (const jd_value value :
       {reservation_.reference_to(object), ephemeron.key, load_relaxed(ephemeron.value)})
    candidates_.veto(value);
}

void Ephemerons::begin(jd_collection kind) {
  collected_ = kind == JD_FULL ? &settled : &recent_;
  if (kind == JD_FULL) {
    recent_.for_each_chunk(pool_, [](Chunk& chunk) {
      chunk.filter(entry::prefetch, [](Word entry) { return !Ephemeron::of(entry::object(entry)).settled; });
    });
    recent_.tidy();
    settled.append(recent_);
  }
  pending_ = collected_->size();
}

size_t Ephemerons::resolve_together(PauseTrace& trace, jd_work& work) {
  const size_t before = pending_;
  if (before == 0) return 0;
  work.ephemeron_steps += before;
  collected_->for_each_chunk(pool_, [&](Chunk& chunk) { pending_ -= resolver_.resolve(chunk, trace); });
  for (Chunk* chunk = collected_->first(); chunk; chunk = chunk->next()) Resolver::add_values(*chunk, trace);
  trace.run();
  return before - pending_;
}

size_t Ephemerons::resolve_in_turn(Direction direction, PauseTrace& trace, jd_work& work) {
  const bool forward = direction == Direction::forward;
  size_t resolved = 0;
  work.ephemeron_steps += pending_;
  for (Chunk* chunk = forward ? collected_->first() : collected_->last(); chunk && pending_ != 0;
       chunk = forward ? chunk->next() : chunk->previous()) {
    const std::span entries = chunk->words();
    for (size_t i = 0; i < entries.size(); ++i) {
      Word& entry = entries[forward ? i : entries.size() - 1 - i];
      if (entry & entry::resolved || resolver_.try_resolve(entry, trace)) continue;
      ++resolved;
      trace.run_alone({});
    }
  }
  pending_ -= resolved;
  return resolved;
}

// With no memory for the table, the sweeps go on.
void Ephemerons::trace_values(PauseTrace& trace, jd_work& work) {
  size_t resolved = 0;
  do {
    resolved = resolve_together(trace, work);
    if (resolved == 0 || trace.abandoned()) return;
  } while (resolved * tuning::ephemeron_round_divisor >= pending_);
  while (resolve_in_turn(Direction::backward, trace, work) != 0 &&
         resolve_in_turn(Direction::forward, trace, work) != 0 && pending_ != 0 && !trace.abandoned() &&
         !resolve_by_table(trace, work)) {
  }
}

bool Ephemerons::resolve_by_table(PauseTrace& trace, jd_work& work) {
  try {
    resolver_.open_table(pending_);
  } catch (const std::bad_alloc&) {
    return false;
  }
  work.ephemeron_steps += pending_;
  collected_->for_each([&](Word& entry) {
    if (!(entry & entry::resolved)) resolver_.resolve_or_wait(entry, trace);
  });
  trace.run_alone([&](size_t word) { work.ephemeron_steps += resolver_.wake(word, trace); });
  resolver_.close_table();
  size_t pending = 0;
  collected_->for_each([&](Word entry) { pending += !(entry & entry::resolved); });
  pending_ = pending;
  return true;
}

void Ephemerons::clear_dead_keys(const Trace& trace) {
  if (pending_ == 0) return;
  pending_ = 0;
  collected_->for_each_chunk(pool_, [&](Chunk& chunk) {
    resolver_.clear_dead_keys(chunk, trace);
    pending_ += std::ranges::count_if(chunk.words(), [](Word entry) { return !(entry & entry::resolved); });
  });
}

void Ephemerons::drop_dead(const Trace& trace) {
  collected_->for_each_chunk(pool_, [&](Chunk& chunk) { resolver_.drop_dead(chunk, trace); });
  collected_->tidy();
}

void Ephemerons::end_minor() {
  for (Chunk* chunk = recent_.first(); chunk; chunk = recent_.tidy(chunk))
    chunk->filter(entry::prefetch, [&](Word entry) {
      Ephemeron& ephemeron = Ephemeron::of(entry::object(entry));
      if (ephemeron.is_cleared()) return false;
      ephemeron.recent = reservation_.may_be_young(reservation_.reference_to(entry::object(entry))) ||
                         reservation_.may_be_young(ephemeron.key) ||
                         reservation_.may_be_young(ephemeron.value);
      if (!ephemeron.recent) keep_in_place(entry::object(entry));
      if (!ephemeron.recent && !std::exchange(ephemeron.settled, true)) settled.push_back(entry);
      return ephemeron.recent;
    });
}

void Ephemerons::relocate(Relocate moved) {
  settled.for_each_chunk(pool_, [&](Chunk& chunk) {
    chunk.filter(entry::prefetch, [&](Word& entry) {
      Ephemeron& ephemeron = Ephemeron::of(entry::object(entry));
      ephemeron.key = moved(ephemeron.key);
      ephemeron.value = moved(ephemeron.value);
      ephemeron.recent = false;
      ephemeron.settled = true;
      entry = entry::of(reservation_.object_of(moved(reservation_.reference_to(entry::object(entry)))));
      return true;
    });
  });
}

void Ephemerons::copy_recent(RootCopy& copy) const {
  recent_.for_each([&](Word entry) {
    const Ephemeron& ephemeron = Ephemeron::of(entry::object(entry));
    copy.add(entry::object(entry));
    copy.add(std::array{ephemeron.key, ephemeron.value});
  });
}

void Ephemerons::save() {
  saved_.clear();
  recent_.for_each([&](Word entry) {
    const Ephemeron& ephemeron = Ephemeron::of(entry::object(entry));
    saved_.push_back({entry, ephemeron.key, ephemeron.value,
                      !ephemeron.is_cleared() && reservation_.refers_to_young(ephemeron.key)});
  });
}

// A cycle's step may be reading an old one, or clearing it. Its key is then old.
void Ephemerons::restore() {
  auto saved = saved_.begin();
  recent_.for_each([&](Word& entry) {
    Ephemeron& ephemeron = Ephemeron::of(entry::object(entry = saved->entry));
    store_release(ephemeron.value, saved->value);
    if (saved->has_young_key) {
      ephemeron.key = saved->key;
      ephemeron.cleared = false;
    }
    ++saved;
  });
}

}  // namespace jackdaw
