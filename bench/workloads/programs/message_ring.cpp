// message-ring: a ring of the latest messages. Each lives long enough to be copied, and then dies.

#include <cstring>

#include "bench/workloads/programs/programs.h"
#include "bench/workloads/programs/runner.hpp"

namespace {

constexpr long kRingSlots = 200'000;
constexpr long kPushes = 5'000'000;
constexpr size_t kMessageBytes = 1024;

}  // namespace

bool run_message_ring(mutator* m, int shrink) {
  using namespace jackdaw::bench;
  const long slots = kRingSlots >> shrink;
  const long pushes = kPushes >> shrink;
  Latencies& latencies = request_latencies();
  Roots<1> roots(m);
  ref& ring = roots[0];
  ring = allocate(m, slots, 0);

  int64_t previous = now_ns();
  for (long push = 0; push < pushes; ++push) {
    const ref message = allocate(m, 0, kMessageBytes);
    std::memset(raw(message, 0), static_cast<uint8_t>(push), kMessageBytes);
    release(load(ring, push % slots));
    store(m, ring, push % slots, message);
    const int64_t now = now_ns();
    latencies.add(now - previous);
    previous = now;
  }

  bool right = true;
  for (long push = pushes - slots; push < pushes; ++push) {
    const ref message = load(ring, push % slots);
    const auto* bytes = static_cast<const uint8_t*>(raw(message, 0));
    right &= bytes[0] == static_cast<uint8_t>(push) && bytes[kMessageBytes - 1] == bytes[0];
    release(message);
  }
  release(ring);
  return right;
}
