// The broker stealing queue: a broker queue for each block, which spreads the contention on the count.
//
// A block pushes to its own queue, and fails when that one is full. It pops from its own, and then from each
// of the others in turn. Each queue is linearizable, but the whole is not: a pop can miss an item that moves
// behind it.
#pragma once

#include <jackdaw/gpu/queue/broker_queue.hpp>

namespace jackdaw::gpu {

template <class T>
class StealingQueue {
 public:
  JACKDAW_DEVICE explicit StealingQueue(const QueueMemory<T>& memory) : memory_(memory), own_(queue(0)) {}

  JACKDAW_DEVICE bool push(const T& item) const { return own_.push(item); }
  JACKDAW_DEVICE bool pop(T& item) const {
    for (uint32_t distance = 0; distance < memory_.queues(); ++distance) {
      if (queue(distance).pop(item)) return true;
    }
    return false;
  }

  JACKDAW_DEVICE LaneMask warp_push(bool wanted, const T& item) const { return own_.warp_push(wanted, item); }
  JACKDAW_DEVICE LaneMask warp_pop(bool wanted, T& item) const {
    const LaneMask asking = ballot(wanted);
    LaneMask served = own_.warp_pop(wanted, item);
    for (uint32_t distance = 1; distance < memory_.queues() && served != asking; ++distance) {
      served |= queue(distance).warp_pop(wanted && !has_own_lane(served), item);
    }
    return served;
  }

 private:
  JACKDAW_DEVICE BrokerQueue<T> queue(uint32_t distance) const {
    return BrokerQueue<T>(memory_, (block_index() + distance) % memory_.queues());
  }

  QueueMemory<T> memory_;
  BrokerQueue<T> own_;
};

}  // namespace jackdaw::gpu
