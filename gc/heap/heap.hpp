// One heap: its parts, and the lock that guards them.
//
// A running mutator holds `lock` briefly on its slow paths. A pause takes it once the mutators have stopped,
// to keep out the threads that are not attached, and fork(). No thread waits for a safepoint while holding
// it.
#pragma once

#include "gc/compact/full_collector.hpp"
#include "gc/evacuate/minor_collector.hpp"
#include "gc/heap/policy.hpp"
#include "gc/heap/warmer.hpp"
#include "gc/object/types.hpp"
#include "gc/offload/offload.hpp"
#include "gc/roots/roots.hpp"
#include "gc/telemetry/pause_log.hpp"

struct jd_heap {
  // Throws Error.
  static std::unique_ptr<jd_heap> create(const char* options);

  jd_heap(const jackdaw::Options& resolved, const jackdaw::Limits& limits);
  jd_heap(const jd_heap&) = delete;
  jd_heap& operator=(const jd_heap&) = delete;
  ~jd_heap() { scheduler.pool.stop_threads(); }

  const jackdaw::Options options;
  const std::string options_text;
  jackdaw::Types types;
  jackdaw::Safepoints safepoints;
  std::atomic<uint64_t> hashes_issued{0};
  std::atomic<const char*> due_cause{nullptr};  // if set, the next allocation starts a pause for it

  jackdaw::Mutex lock;
  jackdaw::Space space;
  jackdaw::Roots roots{space.reservation, safepoints};

  jd_stats totals{};
  jd_pause_callback callback = nullptr;
  void* callback_context = nullptr;

  // These belong to the thread that is collecting, until it has reported the pause.
  jackdaw::PauseRecord pause{jackdaw::now_ms()};
  jackdaw::PauseLog log{options.log};
  jackdaw::Timeline timeline{options.trace, static_cast<unsigned>(options.workers)};
  jackdaw::Scheduler scheduler;
  jackdaw::Context context{options, space, scheduler, timeline, pause};
  jackdaw::WeakObjects weak{space.reservation, scheduler.pool};  // mutators add to it, under the lock
  jackdaw::MinorCollector minor{context, weak};
  jackdaw::FullCollector full{context, weak};
  jackdaw::Policy policy{options, space, scheduler.pool.size()};
  jackdaw::Offload offload{context, safepoints};
  jackdaw::Warmer warmer{context, policy, full};

  jackdaw::MutatorState& attach();
  void detach(jackdaw::MutatorState& mutator);

  // For memory that a mutator takes, or gives back unused. The caller holds the lock.
  void charge(size_t bytes);
  void refund(size_t bytes);

  // The caller of these holds the lock. Each does what the one before does, and more.
  void flush_buffers(jackdaw::MutatorState& mutator);
  void retire_buffer(jackdaw::MutatorState& mutator);
  void retire_all(jackdaw::MutatorState& mutator);  // its run of pinned objects too

  jd_stats stats();
};
