#include "gc/weak/finalizers.hpp"

namespace jackdaw {

using Chunk = WordList::Chunk;

Word* Finalizers::next() {
  WordList& queue = old_queue.empty() ? recent_queue_ : old_queue;
  if (queue.empty()) return nullptr;
  copied_ = saturating_minus(copied_, 1);
  return reservation_.object_of(queue.pop_front());
}

void Finalizers::for_each_queued(jd_collection kind, FunctionRef<void(Slots)> visit) const {
  for (Chunk* chunk : {kind == JD_FULL ? old_queue.first() : nullptr, recent_queue_.first()})
    for (; chunk; chunk = chunk->next()) visit(chunk->words());
}

// Chunks are freed as fast as they are needed, so this takes almost no memory.
bool Finalizers::revive(jd_collection kind, Trace& trace, jd_work& work) {
  if (kind == JD_FULL) {
    old.append(recent_);
    old_queue.append(recent_queue_);
  }
  WordList& list = kind == JD_FULL ? old : recent_;
  work.finalizer_steps += list.size();
  list.for_each_chunk(pool_, [&](Chunk& chunk) {
    for (Word& entry : chunk.words())
      if (!entry::survives(entry, reservation_, trace)) entry |= entry::dead;
  });
  for (Chunk* chunk = list.first(); chunk; chunk = list.tidy(chunk))
    chunk->filter([&](Word entry) {
      if (entry & entry::dead) revived_.push_back(reservation_.reference_to(entry::object(entry)));
      return !(entry & entry::dead);
    });
  for (Chunk* chunk = revived_.first(); chunk; chunk = chunk->next()) trace.add_roots(chunk->words());
  return !revived_.empty();
}

void Finalizers::end_minor() {
  while (!recent_.empty() && !reservation_.is_young(entry::object(recent_.front()))) {
    candidates_.veto(entry::object(recent_.front()));
    old.push_back(recent_.pop_front());
  }
  while (!recent_queue_.empty() && !reservation_.may_be_young(recent_queue_.front())) {
    candidates_.veto(recent_queue_.front());
    old_queue.push_back(recent_queue_.pop_front());
  }
}

void Finalizers::relocate(Relocate moved) {
  old.for_each([&](Word& entry) {
    entry = entry::of(reservation_.object_of(moved(reservation_.reference_to(entry::object(entry)))));
  });
  old_queue.for_each([&](jd_value& reference) { reference = moved(reference); });
}

void Finalizers::copy_recent(RootCopy& copy) const {
  recent_.for_each([&](Word entry) { copy.add(entry::object(entry)); });
  for_each_queued(JD_MINOR, [&](Slots queued) { copy.add(queued); });
}

void Finalizers::save() {
  saved_.clear();
  recent_.for_each([&](Word entry) { saved_.push_back(entry); });
}

void Finalizers::restore() {
  recent_.clear();
  revived_.clear();
  for (const Word entry : saved_) recent_.push_back(entry);
}

bool Finalizers::copy_some(RootCopy& copy) {
  size_t first = 0;
  for (Chunk* chunk = old_queue.first(); chunk && copy.budget != 0; chunk = chunk->next()) {
    const std::span entries = chunk->words();
    if (copied_ < first + entries.size()) copied_ += copy.add_some(entries.subspan(copied_ - first));
    first += entries.size();
  }
  return copied_ == old_queue.size();
}

}  // namespace jackdaw
