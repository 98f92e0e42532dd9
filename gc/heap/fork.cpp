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
      heap->retire_all(*mutator);
      if (pthread_equal(mutator->thread, pthread_self())) continue;
      heap->space.young_spans.emplace_back();  // its last object may lack a header, so no span may join on
      heap->drop_what_is_held(*mutator);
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
