// One heap: its parts, and the lock that guards them.
//
// A running mutator holds `lock` briefly on its slow paths. A pause takes it once the mutators have stopped,
// to keep out the threads that are not attached, and fork(). No thread waits for a safepoint while holding
// it. The order of locks is: this one, every seat, the safepoints', the types'.
#pragma once

#include "gc/compact/full_collector.hpp"
#include "gc/heap/committer.hpp"
#include "gc/heap/cycle.hpp"
#include "gc/heap/idle_timer.hpp"
#include "gc/heap/stale_reads.hpp"
#include "gc/heap/store_audit.hpp"
#include "gc/heap/stress.hpp"
#include "gc/object/types.hpp"
#include "gc/offload/offload.hpp"
#include "gc/telemetry/pause_log.hpp"

struct alignas(jackdaw::Ephemeron::heap_alignment) jd_heap {
  // Throws Error.
  static std::unique_ptr<jd_heap> create(const char* options);

  explicit jd_heap(const jackdaw::Options& resolved);
  jd_heap(const jd_heap&) = delete;
  jd_heap& operator=(const jd_heap&) = delete;
  ~jd_heap();

  // ---- Constant, or safe from any thread ----
  const jackdaw::Options options;
  const std::string options_text;
  jackdaw::SpareMemory spare;
  jackdaw::Types types;
  std::atomic<uint64_t> hashes_issued{0};
  std::atomic<jackdaw::Cause> due_cause{jackdaw::Cause::none};  // if set, a slow path starts a pause
  std::atomic<bool> must_finish_cycle{false};                   // the next allocation waits for it
  std::atomic<size_t> disablings{0};                            // of collection
  std::atomic<double> next_cycle_pause_ms{0};                   // the earliest pause for a cycle's sake
  std::atomic<bool> last_pause_was_long{false};
  std::atomic<double> assist_ms{0}, stall_ms{0};  // in all

  // ---- These belong to the thread that is collecting, until it has reported the pause ----
  jackdaw::PauseRecord pause{jackdaw::now_ms()};
  jackdaw::PauseLog log{options.log};
  jackdaw::Timeline timeline{options.trace, static_cast<unsigned>(options.workers)};
  jackdaw::Scheduler scheduler{options, &spare, timeline};
  std::deque<jackdaw::PauseRecord> unannounced;  // pauses of the idle timer, for the callback
  jackdaw::Stress stress{options.seed};

  // ---- Under the lock, but for what each part says ----
  jackdaw::Mutex lock;
  jd_stats totals{};
  jd_pause_callback callback = nullptr;
  void* callback_context = nullptr;
  jackdaw::Safepoints safepoints{scheduler.pool};
  jackdaw::Space space{options};
  jackdaw::Barrier barrier{options, space};
  jackdaw::Roots roots{options, space, safepoints};
  jackdaw::WeakObjects weak{space, scheduler.pool};
  jackdaw::Policy policy{options, space, weak, pause};

  // ---- With `verify=on` ----
  std::optional<jackdaw::StoreAudit> store_audit;
  std::optional<jackdaw::StaleReadNotice> stale_read_notice;

  // ---- The collectors ----
  jackdaw::Context context{options, space, scheduler, timeline, pause};
  jackdaw::MinorCollector minor{context, weak};
  jackdaw::Tenure tenure{space, barrier};
  jackdaw::FullCollector full{context, weak};
  jackdaw::Offload offload{context, safepoints};
  jackdaw::Cycle cycle{{context, barrier, roots, weak, tenure, minor, policy, offload}};
  jackdaw::Committer committer{context, policy, lock};
  jackdaw::IdleTimer idle_timer{*this, options.limits.affinity};

  jackdaw::MutatorState& attach();
  void detach(jackdaw::MutatorState& mutator);

  jd_stats stats();
  bool may_collect() const { return disablings.load(std::memory_order_relaxed) == 0; }

  // ---- The caller of the rest holds the lock ----
  // For a mutator that is going away.
  void drop_what_is_held(jackdaw::MutatorState& mutator);

  // For memory that a mutator takes, or gives back unused.
  void charge(size_t bytes);
  void refund(size_t bytes);

  // See Policy::charge_entries.
  void charge_entries(jackdaw::MutatorState& mutator, size_t entries);

  // Has the mutator's next allocation or poll start a pause.
  void request_pause(jackdaw::MutatorState& mutator, jackdaw::Cause cause);

  // Each does what the one before does, and more.
  void flush_buffers(jackdaw::MutatorState& mutator);
  void retire_buffer(jackdaw::MutatorState& mutator);
  void retire_all(jackdaw::MutatorState& mutator);  // its run of pinned objects too

  // Tells the barrier and every mutator of the modes that now hold. No mutator may be running.
  void publish_barrier();
};

namespace jackdaw {

// The heap's lock. While it is held, the heap's containers may draw on the spare memory.
class HeapLock {
 public:
  explicit HeapLock(jd_heap& heap) : guard_(heap.lock), spare_(&heap.spare) {}

 private:
  std::lock_guard<Mutex> guard_;
  SpareMemory::Scope spare_;
};

}  // namespace jackdaw
