// The kernel of queue_test.cpp.
#include "tests/gpu/queue_kernels.hpp"

#include <jackdaw/gpu/queue/stealing_queue.hpp>

namespace jackdaw::gpu {
namespace {

template <class Queue>
struct Play {
  static constexpr uint32_t threads = script_block_threads;
  QueueMemory<uint32_t> memory;
  Actor actor;
  Span<Operation> operations;
  Span<uint32_t> clock;

  // The fences keep the queue's relaxed accesses between an operation's two ticks.
  JACKDAW_DEVICE uint32_t tick() const {
    JACKDAW_EITHER(__threadfence(), void());
    const uint32_t now = atomic_add(clock[0], 1);
    JACKDAW_EITHER(__threadfence(), void());
    return now;
  }

  JACKDAW_DEVICE void operator()() const {
    const Queue queue(memory);
    grid_for(operations.size(), [&](size_t i) {
      Operation& operation = operations[i];
      const bool push = operation.kind == Operation::push, pop = operation.kind == Operation::pop;
      if (actor == Actor::thread && !push && !pop) return;
      operation.began = tick();
      if (actor == Actor::thread) {
        operation.succeeded = push ? queue.push(operation.value) : queue.pop(operation.value);
      } else {
        const LaneMask pushed = queue.warp_push(push, operation.value);
        operation.succeeded = has_own_lane(pushed | queue.warp_pop(pop, operation.value));
      }
      operation.ended = tick();
    });
  }
};

template <class Queue>
void play(Context& context, QueueScript& script, uint32_t queues) {
  const QueueStorage<uint32_t> storage(context, {script.capacity, queues, script.start});
  const auto clock = Buffer<uint32_t>::zeroed(context, 1);
  for (std::vector<Operation>& phase : script.phases) {
    const Buffer<Operation> operations(context, phase);
    launch_resident(context, script.blocks, Play<Queue>{storage.memory(), script.actor, operations, clock});
    phase = operations.to_host();
  }
}

}  // namespace

void run_script(Context& context, QueueScript& script) {
  switch (script.kind) {
    case QueueKind::broker:
      return play<BrokerQueue<uint32_t>>(context, script, 1);
    case QueueKind::distributor:
      return play<WorkDistributor<uint32_t>>(context, script, 1);
    case QueueKind::stealing:
      return play<StealingQueue<uint32_t>>(context, script, script.blocks);
  }
}

}  // namespace jackdaw::gpu
