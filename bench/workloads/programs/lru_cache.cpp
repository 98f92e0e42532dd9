// lru-cache: a server in front of a large cache. Requests arrive on a fixed schedule, and a request's latency
// counts from its arrival, so a pause is charged to every request that it delays.

#include <cstring>

#include "bench/workloads/programs/programs.h"
#include "bench/workloads/programs/ring.hpp"
#include "bench/workloads/programs/runner.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kEntries = 1'000'000;
constexpr int kBuckets = 1 << 20;
constexpr int kKeysPerEntry = 4;  // with the skew below, about three requests in ten miss
constexpr int kRequests = 1'000'000;
constexpr int64_t kArrivalNs = 2000;
constexpr size_t kKeyBytes = 16;
constexpr size_t kValueBytes = 96;
constexpr size_t kResponseBytes = 1024;

enum Slot { kKey, kValue, kNextInBucket, kNewer, kOlder, kEntrySlots };
using Uses = Ring<kNewer, kOlder>;

uint8_t* bytes_of(ref string) { return static_cast<uint8_t*>(raw(string, 0)); }
uint32_t& hash_of(ref entry) { return *static_cast<uint32_t*>(raw(entry, kEntrySlots)); }

class Cache {
 public:
  Cache(mutator* m, int shrink)
      : m_(m), roots_(m), capacity_(kEntries >> shrink), mask_((kBuckets >> shrink) - 1) {
    roots_[kTable] = allocate(m, mask_ + 1, 0);
    roots_[kRing] = allocate(m, kEntrySlots, sizeof(uint32_t));
    fill(roots_[kRing], kNewer, roots_[kRing]);
    fill(roots_[kRing], kOlder, roots_[kRing]);
  }

  // The value for this key number: every byte of it is the number's low byte.
  ref get(uint32_t number) {
    const ref key = allocate(m_, 0, kKeyBytes);
    uint32_t hash = 0;
    for (size_t i = 0; i < kKeyBytes; ++i) {
      bytes_of(key)[i] = 'a' + (number >> (4 * i % 32) & 15);
      hash = (hash ^ bytes_of(key)[i]) * 16777619;
    }
    hash ^= hash >> 16;

    ref entry = load(roots_[kTable], hash & mask_);
    while (entry && (hash_of(entry) != hash ||
                     std::memcmp(bytes_of(load(entry, kKey)), bytes_of(key), kKeyBytes) != 0))
      entry = load(entry, kNextInBucket);
    if (entry) {
      release(key);
      Uses::unlink(m_, entry);
    } else {
      entry = add(key, hash, number);
    }
    Uses::make_newest(m_, roots_[kRing], entry);
    if (size_ > capacity_) evict();
    return load(entry, kValue);
  }

  // Returns whether the cache was full.
  bool check_and_release() {
    int listed = 0;
    for (ref entry = load(roots_[kRing], kOlder); entry != roots_[kRing]; entry = load(entry, kOlder))
      ++listed;
    while (MEMORY_IS_MANUAL && size_ > 0) evict();
    for (const ref root : roots_) release(root);
    return listed == capacity_;
  }

 private:
  enum Root { kTable, kRing, kRootCount };

  ref add(ref key, uint32_t hash, uint32_t number) {
    Roots<2> parts(m_);
    parts[kKey] = key;
    parts[kValue] = allocate(m_, 0, kValueBytes);
    std::memset(bytes_of(parts[kValue]), static_cast<uint8_t>(number), kValueBytes);
    const ref entry = allocate(m_, kEntrySlots, sizeof hash);
    hash_of(entry) = hash;
    fill(entry, kKey, parts[kKey]);
    fill(entry, kValue, parts[kValue]);
    fill(entry, kNextInBucket, load(roots_[kTable], hash & mask_));
    store(m_, roots_[kTable], hash & mask_, entry);
    ++size_;
    return entry;
  }

  void evict() {
    const ref oldest = load(roots_[kRing], kNewer);
    Uses::unlink(m_, oldest);
    ref holder = roots_[kTable];
    size_t slot = hash_of(oldest) & mask_;
    for (; load(holder, slot) != oldest; slot = kNextInBucket) holder = load(holder, slot);
    store(m_, holder, slot, load(oldest, kNextInBucket));
    release(load(oldest, kKey));
    release(load(oldest, kValue));
    release(oldest);
    --size_;
  }

  mutator* m_;
  Roots<kRootCount> roots_;
  int capacity_;
  uint32_t mask_;
  int size_ = 0;
};

bool serve(mutator* m, Cache& cache, uint32_t number) {
  Roots<1> value(m);
  value[0] = cache.get(number);
  const ref response = allocate(m, 0, kResponseBytes);
  std::memcpy(bytes_of(response), bytes_of(value[0]), kValueBytes);
  std::memset(bytes_of(response) + kValueBytes, ' ', kResponseBytes - kValueBytes);
  const bool right = bytes_of(response)[number % kValueBytes] == static_cast<uint8_t>(number);
  release(response);
  return right;
}

}  // namespace
}  // namespace jackdaw::bench

bool run_lru_cache(mutator* m, int shrink) {
  using namespace jackdaw::bench;
  const int entries = kEntries >> shrink;
  Cache cache(m, shrink);
  for (int number = entries - 1; number >= 0; --number) cache.get(number);

  Random random;
  bool right = true;
  int64_t arrival = now_ns();
  for (int request = 0; request < kRequests >> shrink; ++request, arrival += kArrivalNs) {
    const double uniform = static_cast<double>(random.next() >> 11) * 0x1p-53;
    const double skewed = (uniform * uniform) * (uniform * uniform);
    while (now_ns() < arrival) poll_safepoint(m);
    right &= serve(m, cache, static_cast<uint32_t>(skewed * (kKeysPerEntry * entries)));
    request_latencies().add(now_ns() - arrival);
  }
  return cache.check_and_release() && right;
}
