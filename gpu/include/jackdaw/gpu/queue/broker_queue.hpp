// A bounded queue for many producers and consumers, after Kerbl, Kenzel, Mueller, Schmalstieg and
// Steinberger, "The Broker Queue", ICS 2018.
//
// An operation has three steps, and none is a compare-and-swap that can fail:
//   1. Admission. A signed count (the broker) promises a producer room, or a consumer an item.
//   2. Position. The admitted thread adds to the tail or the head. Both run freely, and wrap at 2^32.
//   3. Transfer. It waits for its slot's ticket, 2 * lap for the producer and 2 * lap + 1 for the consumer,
//      moves the item, and passes the ticket on.
//
// Ordering. Tickets are released and acquired, and carry the item and all that its producer wrote before. The
// three counters only hand out numbers, and are relaxed.
//
// Progress. An admitted thread holds up its slot until it has finished, so every user must be resident, and
// no admission is held across a barrier or another queue operation.
//
// Batches. A warp's operation on k items does exactly what k single threads might: all add to the count one
// after another, those that went past the limit all take it back, and those admitted take neighbouring
// positions. Every history of batches is therefore a history of the published algorithm.
//
// The count is the bottleneck, and reading it costs as much as adding to it. So a warp does not look first if
// the count that it saw last would admit it; to the others, it is a thread that looked some time ago. Once
// refused it does look, so pollers cannot hide an item under their excess for ever.
#pragma once

#include <jackdaw/gpu/simt/launch.hpp>

namespace jackdaw::gpu {

// What an operation does when the broker refuses it while another is half done.
enum class Refusal {
  confirm,  // retries until head and tail agree that the queue is full or empty: linearizable
  accept,   // fails at once: cheaper, but "full" and "empty" are only hints
};

// The memory of one or more queues, as a kernel sees it.
template <class T>
struct QueueMemory {
  // Each counter has its own 128-byte line, so that the L2 cache can work on all of them at once.
  static constexpr size_t line_words = 32;

  Span<int32_t> counts;
  Span<uint32_t> ends;
  Span<uint32_t> tickets;
  Span<T> items;
  uint32_t log2_capacity;

  JACKDAW_DEVICE int32_t& count(uint32_t queue) const { return counts[queue * line_words]; }
  JACKDAW_DEVICE uint32_t& head(uint32_t queue) const { return ends[2 * line_words * queue]; }
  JACKDAW_DEVICE uint32_t& tail(uint32_t queue) const { return ends[2 * line_words * queue + line_words]; }
  JACKDAW_DEVICE uint32_t queues() const { return counts.size() / line_words; }
  JACKDAW_DEVICE uint32_t capacity() const { return 1U << log2_capacity; }
  JACKDAW_DEVICE uint32_t ticket(uint32_t position) const { return 2 * (position >> log2_capacity); }
  JACKDAW_DEVICE size_t slot(uint32_t queue, uint32_t position) const {
    return (size_t{queue} << log2_capacity) + (position & (capacity() - 1));
  }
};

template <class T, Refusal OnRefusal>
class BasicQueue {
 public:
  JACKDAW_DEVICE explicit BasicQueue(const QueueMemory<T>& memory, uint32_t index = 0)
      : memory_(memory), index_(index) {}

  // A hint, which is off by the admissions in progress and may be negative.
  JACKDAW_DEVICE int32_t size() const { return atomic_load(memory_.count(index_)); }

  // One thread, one item. False if the queue is full, or empty.
  JACKDAW_DEVICE bool push(const T& item) const {
    const Grant grant = reserve<producer>(1, Look::always);
    if (grant.count != 0) put(grant.position, item);
    return grant.count != 0;
  }
  JACKDAW_DEVICE bool pop(T& item) const {
    const Grant grant = reserve<consumer>(1, Look::always);
    if (grant.count != 0) item = take(grant.position);
    return grant.count != 0;
  }

  // The whole warp calls these, each lane saying whether it takes part. One lane acts for all, in lane order,
  // and every lane learns which succeeded. Each call is also a warp barrier.
  JACKDAW_DEVICE LaneMask warp_push(bool wanted, const T& item) const {
    return serve_warp<producer>(wanted, [&](uint32_t position) { put(position, item); });
  }
  JACKDAW_DEVICE LaneMask warp_pop(bool wanted, T& item) const {
    return serve_warp<consumer>(wanted, [&](uint32_t position) { item = take(position); });
  }

 private:
  // What an admission adds to the count.
  static constexpr int32_t producer = 1, consumer = -1;
  // The thread waited for is already on its way: about one trip to the L2 cache.
  static constexpr uint32_t longest_pause_ns = 256;

  // Whether to read the count before adding to it.
  enum class Look { always, if_in_doubt };

  struct Grant {
    uint32_t count, position;
  };

  JACKDAW_DEVICE uint32_t& end_of(int32_t side) const {
    return side == producer ? memory_.tail(index_) : memory_.head(index_);
  }

  // How many of `wanted` operations a count allows.
  template <int32_t Side>
  JACKDAW_DEVICE int32_t allowed(int32_t count, int32_t wanted) const {
    const int32_t room = Side == producer ? static_cast<int32_t>(memory_.capacity()) - count : count;
    return std::clamp(room, 0, wanted);
  }

  // Until it is taken back, an excess can admit the other side to something that does not exist. That shows
  // in the count that is left, and so the excess tries again from there and makes the promise good.
  template <int32_t Side>
  JACKDAW_DEVICE uint32_t admit(int32_t wanted) const {
    int32_t& count = memory_.count(index_);
    int32_t admitted = 0;
    for (int32_t ask = allowed<Side>(last_count_, wanted); ask > 0;) {
      const int32_t before = atomic_add(count, Side * ask), granted = allowed<Side>(before, ask);
      last_count_ = before + Side * ask;
      admitted += granted;
      const int32_t excess = ask - granted;
      if (excess == 0) break;
      last_count_ = atomic_add(count, -Side * excess) - Side * excess;
      ask = allowed<Side>(last_count_, excess);
    }
    return admitted;
  }

  // The paper reads head and tail in one load. Both only grow, so reading the caller's own end first errs
  // only toward "not yet": a true answer held at the moment of the second load.
  template <int32_t Side>
  JACKDAW_DEVICE bool at_limit() const {
    const uint32_t own = load_acquire(end_of(Side));
    const uint32_t other = atomic_load(end_of(-Side));
    return allowed<Side>(static_cast<int32_t>(Side == producer ? own - other : other - own), 1) == 0;
  }

  template <int32_t Side>
  JACKDAW_DEVICE Grant reserve(uint32_t wanted, Look look) const {
    for (Backoff backoff(longest_pause_ns);; backoff.wait()) {
      if (look == Look::always || allowed<Side>(last_count_, wanted) < static_cast<int32_t>(wanted))
        last_count_ = size();
      if (const uint32_t count = admit<Side>(wanted)) {
        return {count, atomic_add(end_of(Side), count)};
      }
      if (OnRefusal == Refusal::accept || at_limit<Side>()) return {0, 0};
    }
  }

  template <int32_t Side, class Transfer>
  JACKDAW_DEVICE LaneMask serve_warp(bool wanted, Transfer&& transfer) const {
    const LaneMask asking = ballot(wanted);
    const uint32_t asked = count_bits(asking), rank = rank_among(asking);
    uint32_t served = 0;
    sync_warp();  // What any lane wrote before the call goes with the items of all.
    while (served < asked) {
      Grant grant{};
      if (lane_index() == 0) grant = reserve<Side>(asked - served, Look::if_in_doubt);
      grant.count = shuffle(grant.count, 0);
      if (grant.count == 0) break;
      grant.position = shuffle(grant.position, 0);
      if (wanted && rank - served < grant.count) transfer(grant.position + rank - served);
      sync_warp();  // No lane still holds an admission when the first asks for more.
      served += grant.count;
      if (OnRefusal == Refusal::accept) break;
    }
    return served == asked ? asking : ballot(wanted && rank < served);
  }

  JACKDAW_DEVICE void await(size_t slot, uint32_t ticket) const {
    for (Backoff backoff(longest_pause_ns); load_acquire(memory_.tickets[slot]) != ticket;) backoff.wait();
  }

  JACKDAW_DEVICE void put(uint32_t position, const T& item) const {
    const size_t slot = memory_.slot(index_, position);
    await(slot, memory_.ticket(position));
    memory_.items[slot] = item;
    store_release(memory_.tickets[slot], memory_.ticket(position) + 1);
  }

  JACKDAW_DEVICE T take(uint32_t position) const {
    const size_t slot = memory_.slot(index_, position);
    await(slot, memory_.ticket(position) + 1);
    const T item = memory_.items[slot];
    store_release(memory_.tickets[slot], memory_.ticket(position + memory_.capacity()));
    return item;
  }

  QueueMemory<T> memory_;
  uint32_t index_;
  mutable int32_t last_count_ = 0;  // as this thread last saw it
};

template <class T>
using BrokerQueue = BasicQueue<T, Refusal::confirm>;
template <class T>
using WorkDistributor = BasicQueue<T, Refusal::accept>;

namespace internal {
template <class T>
struct ResetQueues {
  QueueMemory<T> memory;
  uint32_t start;

  JACKDAW_DEVICE void operator()(size_t i) const {
    const auto queue = static_cast<uint32_t>(i >> memory.log2_capacity);
    const uint32_t position = start + static_cast<uint32_t>(i & (memory.capacity() - 1));
    memory.tickets[memory.slot(queue, position)] = memory.ticket(position);
    if (position == start) {
      memory.count(queue) = 0;
      memory.head(queue) = memory.tail(queue) = start;
    }
  }
};
}  // namespace internal

struct QueueOptions {
  size_t capacity;      // of each queue; rounded up to a power of two
  uint32_t queues = 1;  // a StealingQueue wants one per block
  uint32_t start = 0;   // the first position; start near 2^32 to test the wrap
};

// Owns empty queues. They keep their items from one launch to the next.
template <class T>
class QueueStorage {
 public:
  // Leaves the signed count room for an excess from every thread of a device.
  static constexpr size_t max_capacity = size_t{1} << 30;

  QueueStorage(Context& context, const QueueOptions& options) {
    if (!context.require(options.capacity >= 1 && options.capacity <= max_capacity && options.queues >= 1,
                         "there must be a queue, and it must hold from 1 to 2^30 items")) {
      return;
    }
    log2_capacity_ = std::bit_width(options.capacity - 1);
    const size_t slots = size_t{options.queues} << log2_capacity_;
    counts_ = Buffer<int32_t>(context, options.queues * QueueMemory<T>::line_words);
    ends_ = Buffer<uint32_t>(context, 2 * counts_.size());
    tickets_ = Buffer<uint32_t>(context, slots);
    items_ = Buffer<T>(context, slots);
    for_each(context, slots, internal::ResetQueues<T>{memory(), options.start});
  }

  QueueMemory<T> memory() const { return {counts_, ends_, tickets_, items_, log2_capacity_}; }

 private:
  Buffer<int32_t> counts_;
  Buffer<uint32_t> ends_, tickets_;
  Buffer<T> items_;
  uint32_t log2_capacity_ = 0;
};

}  // namespace jackdaw::gpu
