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
  if (stage_ == Stage::clearing) return begin(Stage::selecting, finalizable_);
  if (stage_ == Stage::pruning_ephemerons) return begin(Stage::pruning_finalizable, finalizable_);
  stage_ = Stage::none;
  has_work_.store(false, std::memory_order_release);
}

void CycleWeak::take_snapshot() {
  ephemerons_.append(weak_.ephemerons.settled);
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
    begin(Stage::selecting, finalizable_);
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
  const bool of_ephemerons = stage_ <= Stage::clearing || stage_ == Stage::pruning_ephemerons;
  (of_ephemerons ? work.ephemeron_steps : work.finalizer_steps) += chunk.words().size();
  switch (stage_) {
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
      chunk.filter([](Word) {}, [](Word entry) { return !(entry & entry::dead); });
      finalizable_.tidy(&chunk);
  }
  next_ = following;
  if (!next_) end_pass();
}

// jd_ephemeron_get has already said that a white key is dead, so clearing cannot be left half done. What was
// to be revived is found again by the full collection.
void CycleWeak::finish(Trace& trace) {
  jd_work unreported{};
  while (stage_ == Stage::clearing || (is_pruning_ && has_work())) advance(trace, unreported);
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
  finalizable_.append(weak_.finalizers.old);
  weak_.finalizers.old.append(finalizable_);
}

}  // namespace jackdaw
