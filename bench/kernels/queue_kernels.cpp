// The queue benchmark's kernel, and its baseline: a ring whose ends advance by compare-and-swap.
#include "bench/kernels/queue_kernels.hpp"

#include <jackdaw/gpu/queue/stealing_queue.hpp>

namespace jackdaw::bench {
namespace {

using namespace gpu;

constexpr uint32_t kLongestPauseNs = 1024;

// The broker queue's ring and tickets with no broker: a thread that sees its slot ready tries to take the
// position. One that loses fails, and the caller backs off.
class CompareAndSwapQueue {
 public:
  JACKDAW_DEVICE explicit CompareAndSwapQueue(const QueueMemory<uint32_t>& memory) : memory_(memory) {}

  JACKDAW_DEVICE bool push(uint32_t item) const {
    uint32_t position = 0;
    if (!advance(memory_.tail(0), 0, position)) return false;
    memory_.items[memory_.slot(0, position)] = item;
    store_release(memory_.tickets[memory_.slot(0, position)], memory_.ticket(position) + 1);
    return true;
  }

  JACKDAW_DEVICE bool pop(uint32_t& item) const {
    uint32_t position = 0;
    if (!advance(memory_.head(0), 1, position)) return false;
    item = memory_.items[memory_.slot(0, position)];
    store_release(memory_.tickets[memory_.slot(0, position)], memory_.ticket(position + memory_.capacity()));
    return true;
  }

 private:
  JACKDAW_DEVICE bool advance(uint32_t& end, uint32_t turn, uint32_t& position) const {
    position = atomic_load(end);
    return load_acquire(memory_.tickets[memory_.slot(0, position)]) == memory_.ticket(position) + turn &&
           compare_and_swap(end, position, position + 1) == position;
  }

  QueueMemory<uint32_t> memory_;
};

template <class Queue, Actor Who>
struct Exchange {
  static constexpr uint32_t threads = kQueueBlockThreads;
  QueueMemory<uint32_t> memory;
  Span<uint32_t> sum;

  // Repeats `attempt` until it has served this thread, or every lane of its warp.
  template <class Attempt>
  JACKDAW_DEVICE static void insist(Attempt attempt) {
    Backoff backoff(kLongestPauseNs);
    if constexpr (Who == Actor::thread) {
      while (!attempt(true)) backoff.wait();
    } else {
      for (LaneMask served = 0; (served |= attempt(!has_own_lane(served))) != all_lanes;) {
        if (lane_index() == 0) backoff.wait();
      }
    }
  }

  JACKDAW_DEVICE void operator()() const {
    const Queue queue(memory);
    uint32_t own_sum = 0;
    for (uint32_t round = 0; round < kQueueRounds; ++round) {
      auto item = static_cast<uint32_t>(round * grid_threads() + grid_thread_index());
      if constexpr (Who == Actor::thread) {
        insist([&](bool) { return queue.push(item); });
        insist([&](bool) { return queue.pop(item); });
      } else {
        insist([&](bool wanted) { return queue.warp_push(wanted, item); });
        insist([&](bool wanted) { return queue.warp_pop(wanted, item); });
      }
      own_sum += fingerprint(item);
    }
    own_sum = warp_sum(own_sum);
    if (lane_index() == 0) atomic_add(sum[0], own_sum);
  }
};

template <class Queue>
void launch_exchange(Context& context, Actor actor, uint32_t blocks, const QueueMemory<uint32_t>& memory,
                     Span<uint32_t> sum) {
  if constexpr (!std::is_same_v<Queue, CompareAndSwapQueue>) {
    if (actor == Actor::warp)
      return launch_resident(context, blocks, Exchange<Queue, Actor::warp>{memory, sum});
  }
  launch_resident(context, blocks, Exchange<Queue, Actor::thread>{memory, sum});
}

}  // namespace

void exchange_items(Context& context, QueueKind kind, Actor actor, uint32_t blocks, Span<uint32_t> sum) {
  // A block's own queue can hold all that the block ever pushes, since its pops may have been served
  // elsewhere.
  const QueueStorage<uint32_t> storage(
      context, kind == QueueKind::stealing ? QueueOptions{kQueueBlockThreads * kQueueRounds, blocks}
                                           : QueueOptions{kQueueBlockThreads * kQueueRounds * blocks});
  switch (kind) {
    case QueueKind::broker:
      return launch_exchange<BrokerQueue<uint32_t>>(context, actor, blocks, storage.memory(), sum);
    case QueueKind::distributor:
      return launch_exchange<WorkDistributor<uint32_t>>(context, actor, blocks, storage.memory(), sum);
    case QueueKind::stealing:
      return launch_exchange<StealingQueue<uint32_t>>(context, actor, blocks, storage.memory(), sum);
    case QueueKind::compare_and_swap:
      return launch_exchange<CompareAndSwapQueue>(context, actor, blocks, storage.memory(), sum);
  }
}

}  // namespace jackdaw::bench
