#include "gc/weak/cycle_weak.hpp"

namespace jackdaw {

using Chunk = WordList::Chunk;

void CycleWeak::begin(Stage stage, const WordList& list) {
  stage_ = stage;
  next_ = list.first();
  if (!next_) return end_pass();
  has_work_.store(true, std::memory_order_release);
}

void CycleWeak::end_pass() {
  const size_t resolved = std::exchange(pending_before_round_, pending_) - pending_;
  if (stage_ == Stage::rounds && pending_ != 0 && resolved * tuning::ephemeron_round_divisor >= pending_)
    return begin(Stage::rounds, ephemerons_);
  if (stage_ == Stage::clearing) return begin(Stage::clearing_arrays, arrays_);
  if (stage_ == Stage::clearing_arrays) return begin(Stage::selecting, finalizable_);
  if (stage_ == Stage::pruning_ephemerons) return begin(Stage::pruning_arrays, arrays_);
  if (stage_ == Stage::pruning_arrays) return begin(Stage::pruning_finalizable, finalizable_);
  stage_ = Stage::none;
  has_work_.store(false, std::memory_order_release);
}

void CycleWeak::take_snapshot() {
  ephemerons_.append(weak_.ephemerons.settled);
  arrays_.append(weak_.arrays.old);
  finalizable_.append(weak_.finalizers.old);
  pending_ = pending_before_round_ = ephemerons_.size();
  begin(Stage::rounds, ephemerons_);
}

bool CycleWeak::begin_waiting() {
  if (pending_ == 0 || waiting_) return false;
  waiting_ = true;
  begin(Stage::waiting, ephemerons_);
  return true;
}

bool CycleWeak::begin_clearing() {
  if (pending_ != 0)
    begin(Stage::clearing, ephemerons_);
  else
    begin(Stage::clearing_arrays, arrays_);
  return has_work();
}

bool CycleWeak::begin_reviving() {
  begin(Stage::reviving, revived_);
  return has_work();
}

void CycleWeak::begin_pruning() {
  waiting_ = false;
  is_pruning_ = true;
  weak_.finalizers.old_queue.append(revived_);
  begin(Stage::pruning_ephemerons, ephemerons_);
}

// One whose value is alive, or is its key, has nothing to wait for. A mutator can only set a live value.
void CycleWeak::add_waiter(const Word* object, Trace& trace) {
  const Ephemeron& ephemeron = Ephemeron::of(object);
  jd_value key = ephemeron.key, value = load_acquire(ephemeron.value);
  if (ephemeron.is_cleared() || value == key || trace.survives(value)) return;
  if (trace.survives(key)) return trace.add_roots({&value, 1});

  // One that is scanned twice waits twice.
  if (!table_is_open_) resolver_.open_table(2 * pending_ + tuning::greys_at_once);
  table_is_open_ = true;
  if (resolver_.is_table_full()) throw std::bad_alloc();
  waiters_.push_back(entry::of(object));
  resolver_.resolve_or_wait(waiters_.last()->words().back(), trace);
}

void CycleWeak::add_waiters(Chunk& chunk, Trace& trace) {
  entry::for_each(chunk, entry::resolved, 0, [&](Word entry) {
    if (entry::survives(entry, reservation_, trace)) add_waiter(entry::object(entry), trace);
  });
}

void CycleWeak::wake(size_t word, Trace& trace, jd_work& work) {
  if (table_is_open_) work.ephemeron_steps += resolver_.wake(word, trace);
  const Word* object = reservation_.base() + word;
  if (!Ephemeron::is_one(header_of(object))) return;
  ++work.ephemeron_steps;
  add_waiter(object, trace);
}

void CycleWeak::close_table() {
  table_is_open_ = false;
  resolver_.close_table();
  waiters_.clear();
}

// Says whether it has got to the end of the chunk. Minor collections pass over these entries, so what they
// hold may not be evacuated.
bool CycleWeak::clear_some_entries(Chunk& chunk, const Trace& trace) {
  for (size_t left = tuning::weak_slots_at_once; left != 0 && next_array_ < chunk.words().size();) {
    const Word* object = entry::object(chunk.words()[next_array_]);
    WeakArray& array = WeakArray::of(object);
    const Slots some = array.entries().subspan(next_entry_, std::min(left, array.length - next_entry_));
    array.clear_dead(some, trace);
    candidates_.veto(object);
    for (size_t i = 0; i < some.size() && candidates_.is_open(); ++i) candidates_.veto(load_relaxed(some[i]));
    left = saturating_minus(left, some.size() + tuning::items_ahead);
    next_entry_ += some.size();
    if (next_entry_ < array.length) continue;
    next_entry_ = 0;
    ++next_array_;
  }
  if (next_array_ < chunk.words().size()) return false;
  next_array_ = 0;
  return true;
}

void CycleWeak::select_dead(Chunk& chunk, const Trace& trace) {
  for (Word& entry : chunk.words()) {
    if (entry::survives(entry, reservation_, trace)) continue;
    revived_.push_back(reservation_.reference_to(entry::object(entry)));
    entry |= entry::dead;
  }
}

void CycleWeak::advance(Trace& trace, jd_work& work) {
  Chunk& chunk = *next_;
  Chunk* following = chunk.next();
  if (stage_ == Stage::clearing_arrays && !clear_some_entries(chunk, trace)) return;
  const bool of_finalizers =
      stage_ == Stage::selecting || stage_ == Stage::reviving || stage_ == Stage::pruning_finalizable;
  (of_finalizers ? work.finalizer_steps : work.ephemeron_steps) += chunk.words().size();
  switch (stage_) {
    case Stage::clearing_arrays:
      break;
    case Stage::pruning_arrays:
      chunk.filter([&](Word entry) { return entry::survives(entry, reservation_, trace); });
      arrays_.tidy(&chunk);
      break;
    case Stage::rounds:
      pending_ -= resolver_.resolve(chunk, trace);
      Resolver::add_values(chunk, trace);
      break;
    case Stage::waiting:
      add_waiters(chunk, trace);
      break;
    case Stage::clearing:
      resolver_.clear_dead_keys(chunk, trace);
      break;
    case Stage::selecting:
      select_dead(chunk, trace);
      break;
    case Stage::reviving:
      trace.add_roots(chunk.words());
      break;
    case Stage::pruning_ephemerons:
      if (table_is_open_) close_table();
      resolver_.drop_dead(chunk, trace);
      if (candidates_.is_open())
        entry::for_each(chunk, 0, 0,
                        [&](Word entry) { weak_.ephemerons.keep_in_place(entry::object(entry)); });
      ephemerons_.tidy(&chunk);
      break;
    default:
      for (const Word entry : chunk.words()) candidates_.veto(entry::object(entry));
      chunk.filter([](Word entry) { return !(entry & entry::dead); });
      finalizable_.tidy(&chunk);
  }
  next_ = following;
  if (!next_) end_pass();
}

// jd_ephemeron_get has already said that a white key is dead, so clearing cannot be left half done. What was
// to be revived is found again by the full collection.
void CycleWeak::finish(Trace& trace) {
  jd_work unreported{};
  while (stage_ == Stage::clearing || stage_ == Stage::clearing_arrays || (is_pruning_ && has_work()))
    advance(trace, unreported);
  if (!std::exchange(is_pruning_, false))
    for (const WordList* list : {&ephemerons_, &finalizable_})
      list->for_each([](Word& entry) { entry &= ~entry::flags; });
  revived_.clear();
  close_table();
  waiting_ = false;
  stage_ = Stage::none;
  has_work_ = false;

  ephemerons_.append(weak_.ephemerons.settled);
  weak_.ephemerons.settled.append(ephemerons_);
  weak_.arrays.old.append(arrays_);
  finalizable_.append(weak_.finalizers.old);
  weak_.finalizers.old.append(finalizable_);
}

}  // namespace jackdaw
