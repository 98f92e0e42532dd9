#include "gc/heap/fork.hpp"

#include <pthread.h>

#include <vector>

namespace jackdaw {
namespace {

struct Watched {
  std::mutex lock;
  std::vector<jd_heap*> heaps;
};

Watched& watched();

void before_fork() {
  watched().lock.lock();
  for (jd_heap* heap : watched().heaps) {
    heap->lock.lock();
    heap->committer.finish_release();
    heap->cycle.seats.take_all(INFINITY);
    heap->safepoints.lock();
    heap->types.lock.lock();
  }
}

void after_fork() {
  for (jd_heap* heap : watched().heaps) {
    heap->types.lock.unlock();
    heap->safepoints.unlock();
    heap->cycle.seats.leave_all();
    heap->lock.unlock();
  }
  watched().lock.unlock();
}

// Allocation moves the top before it writes the header, and the fork may have come between the two.
void forget_unfinished_object(MutatorState& mutator) {
  auto* object = reinterpret_cast<Word*>(mutator.buffer_start);
  while (object != reinterpret_cast<Word*>(mutator.top) && *object != 0)
    object += small_object_words(*object);
  mutator.top = reinterpret_cast<char*>(object);
  if (mutator.unadopted.top) mutator.heap.space.large.give_back(mutator.unadopted);
  if (mutator.unzeroed.top) std::fill(mutator.unzeroed.top, mutator.unzeroed.end, 0);
}

void in_child() {
  for (jd_heap* heap : watched().heaps) {
    const SpareMemory::Scope scope(&heap->spare);
    for (Mutex* lock : {&heap->lock, &heap->space.refill_lock}) lock->forget_sleepers();
    heap->offload.abandon_device();
    heap->publish_barrier();
    heap->cycle.forget_threads();
    heap->committer.forget_thread();
    heap->idle_timer.forget_thread();
    for (const auto& mutator : heap->safepoints.mutators()) {
      const bool is_gone = !pthread_equal(mutator->thread, pthread_self());
      if (is_gone) forget_unfinished_object(*mutator);
      heap->retire_all(*mutator);
      if (is_gone) heap->drop_what_is_held(*mutator);
    }
    heap->safepoints.forget_other_threads();
    heap->scheduler.pool.forget_threads();
    heap->timeline.abandon();
    heap->log.abandon();
  }
  after_fork();
}

// Never destroyed, since a heap may be destroyed by an exit handler.
Watched& watched() {
  static Watched& all = *[] {
    auto* made = new Watched;
    pthread_atfork(before_fork, after_fork, in_child);
    return made;
  }();
  return all;
}

}  // namespace

void watch_forks(jd_heap& heap) {
  const std::lock_guard guard(watched().lock);
  watched().heaps.push_back(&heap);
}

void stop_watching_forks(jd_heap& heap) noexcept {
  const std::lock_guard guard(watched().lock);
  std::erase(watched().heaps, &heap);
}

}  // namespace jackdaw
