#include "gc/mark/snapshot_marker.hpp"

namespace jackdaw {

SnapshotMarker::SnapshotMarker(const Options& options, Space& space, Seats& seats)
    : options_(options),
      space_(space),
      seats_(seats),
      overflow_(space, Marking::snapshot),
      queues_(options, seats.count()) {
  for (unsigned seat = 0; seat < seats.count(); ++seat) members_.emplace_back(space, overflow_);
}

void SnapshotMarker::start(const WordList& roots) {
  marked_words_ = 0;
  next_roots_ = roots.first();
  chains_.emplace(options_, space_, space_.regions.used_count() * region_bytes);
  waits_to_skip_ = chains_->waits_to_skip();
}

void SnapshotMarker::skip_roots(size_t words) {
  next_roots_ = nullptr;
  marked_words_ += words;
}

bool SnapshotMarker::take_greys(TaskStack& stack) {
  return stack.push_batch(tuning::greys_at_once, [&](auto room) { return space_.greys.take_listed(room); });
}

bool SnapshotMarker::find_tasks(unsigned seat) {
  TaskStack& stack = members_[seat].worker.stack;
  stack.rewind();
  const std::span<Task> room(stack.top, std::min(queues_.batch_capacity(), TaskStack::least_capacity));
  if (const size_t count = queues_.take_back(seat, room)) return stack.top += count;
  if (take_greys(stack) || overflow_.recover(stack)) return true;
  for (WordList::Chunk* chunk = next_roots_; chunk;)
    if (next_roots_.compare_exchange_weak(chunk, chunk->next())) {
      stack.push_slots(task::at(chunk->words().data()), chunk->words().size());
      return true;
    }
  const std::optional<unsigned> victim = queues_.choose_victim(seat);
  if (victim) stack.top += queues_.steal(seat, *victim, 1, room);
  return stack.size() != 0;
}

void SnapshotMarker::start_search(Member& member) {
  member.waits = 0;
  if (chains_taken_.exchange(true, std::memory_order_acquire)) return;
  member.searches = true;
  TraceWorker& worker = member.worker;
  worker.empty_ring();
  std::vector<size_t> heads;
  for (const Task task : std::span(worker.stack.bottom, worker.stack.top)
                             .last(std::min<size_t>(worker.stack.size(), tuning::narrow_frontier)))
    if (task::count(task) == 0) heads.push_back(task);
  chains_->start(heads, member);
}

bool SnapshotMarker::advance(unsigned seat, Watcher watcher) {
  Member& member = members_[seat];
  TraceWorker& worker = member.worker;
  if (member.searches) {
    if (chains_->is_searching()) {
      member.add_roots(chains_->advance(worker.work));
      return true;
    }
    member.searches = false;
    waits_to_skip_ = chains_->waits_to_skip();
    chains_taken_.store(false, std::memory_order_release);
  }

  if (!worker.has_tasks()) {
    seats_.set_has_tasks(seat, true);  // first, or the tasks that it takes would seem to be gone
    if (!find_tasks(seat)) return false;
  } else if (++member.turns % tuning::turns_per_greys == 0) {
    take_greys(worker.stack);
  }
  const Turn turn = drain(member.visitor, worker, watcher);

  // Grey objects come between the cells of a chain, and should not hide it.
  member.waits =
      saturating_minus(member.waits + turn.waits, turn.steps * wait_units / tuning::narrow_frontier / 2);
  if (member.waits / wait_units >= waits_to_skip_.load(std::memory_order_relaxed) && worker.has_tasks())
    start_search(member);
  return true;
}

void SnapshotMarker::end_step(unsigned seat, Sharing sharing) {
  Member& member = members_[seat];
  TaskStack& stack = member.worker.stack;
  if (sharing == Sharing::with_others && !queues_.is_offering(seat) && !member.searches)
    stack.bottom += queues_.offer(seat, {stack.bottom, stack.size() / 2});
  marked_words_.fetch_add(std::exchange(member.worker.marked_words, 0), std::memory_order_relaxed);
  seats_.set_has_tasks(seat, member.worker.has_tasks() || member.searches || queues_.is_offering(seat));
}

void SnapshotMarker::release() {
  chains_.reset();
  for (Member& member : members_) member.worker.stack.release();
}

void SnapshotMarker::abandon() {
  for (unsigned seat = 0; seat < seats_.count(); ++seat) {
    Member& member = members_[seat];
    for (Task dropped = 0; queues_.take_back(seat, {&dropped, 1}) != 0;) {
    }
    member.worker.drop_tasks();
    member.searches = false;
    seats_.set_has_tasks(seat, false);
  }
  chains_taken_ = false;
  next_roots_ = nullptr;
  space_.greys.forget_all();
  release();
}

void SnapshotMarker::report(jd_work& work) {
  for (Member& member : members_) work += std::exchange(member.worker.work, {});
  queues_.report(work);
}

}  // namespace jackdaw
