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
    heap->safepoints.lock();
    heap->types.lock.lock();
  }
}

void after_fork() {
  for (jd_heap* heap : watched().heaps) {
    heap->types.lock.unlock();
    heap->safepoints.unlock();
    heap->lock.unlock();
  }
  watched().lock.unlock();
}

void in_child() {
  for (jd_heap* heap : watched().heaps) {
    heap->offload.abandon_device();
    for (const auto& mutator : heap->safepoints.mutators()) heap->retire_all(*mutator);
    heap->safepoints.forget_other_threads();
    heap->scheduler.pool.forget_threads();
    heap->timeline.abandon();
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
