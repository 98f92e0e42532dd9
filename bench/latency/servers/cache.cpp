// cache: a hash table whose entries are also listed in order of use. A miss replaces the oldest entry.

#include "bench/latency/servers/server.hpp"
#include "bench/workloads/programs/ring.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kLookups = 4;
constexpr uint64_t kKeysPerEntry = 4;  // so three lookups in four miss

enum Slot { kValue, kNextInBucket, kNewer, kOlder, kEntrySlots };
using Uses = Ring<kNewer, kOlder>;

uint64_t& key_of(ref entry) { return *words_of(entry, kEntrySlots); }

class Cache final : public Server {
 public:
  Cache(mutator* m, uint64_t entries) : m_(m), roots_(m), entries_(entries) {
    roots_[kTable] = allocate(m, entries, 0);
    roots_[kRing] = allocate(m, kEntrySlots, sizeof(uint64_t));
    Uses::link(m_, roots_[kRing], roots_[kRing]);
    for (uint64_t key = 0; key < entries; ++key) add(key);
  }

  uint64_t serve(Random& random) override {
    uint64_t hits = 0;
    for (int i = 0; i < kLookups; ++i) {
      const uint64_t key = below(random, kKeysPerEntry * entries_);
      if (const ref entry = find(key)) {
        check_chain(load(entry, kValue), key, kValueCells);
        Uses::unlink(m_, entry);
        Uses::make_newest(m_, roots_[kRing], entry);
        hits += key;
      } else {
        evict();
        add(key);
      }
    }
    return respond(m_, hits);
  }

  void check() const override {
    uint64_t count = 0;
    for (uint64_t bucket = 0; bucket < entries_; ++bucket) {
      for (ref entry = load(roots_[kTable], bucket); entry; entry = load(entry, kNextInBucket), ++count) {
        require(key_of(entry) % entries_ == bucket && load(load(entry, kOlder), kNewer) == entry);
        check_chain(load(entry, kValue), key_of(entry), kValueCells);
      }
    }
    require(count == entries_);
  }

 private:
  enum Root { kTable, kRing, kRootCount };

  ref find(uint64_t key) const {
    ref entry = load(roots_[kTable], key % entries_);
    while (entry && key_of(entry) != key) entry = load(entry, kNextInBucket);
    return entry;
  }

  void add(uint64_t key) {
    Roots<1> value(m_);
    value[0] = make_chain(m_, key, kValueCells);
    const ref entry = allocate(m_, kEntrySlots, sizeof key);
    key_of(entry) = key;
    fill(entry, kValue, value[0]);
    fill(entry, kNextInBucket, load(roots_[kTable], key % entries_));
    store(m_, roots_[kTable], key % entries_, entry);
    Uses::make_newest(m_, roots_[kRing], entry);
  }

  void evict() {
    const ref oldest = load(roots_[kRing], kNewer);
    Uses::unlink(m_, oldest);
    ref holder = roots_[kTable];
    size_t slot = key_of(oldest) % entries_;
    for (; load(holder, slot) != oldest; slot = kNextInBucket) holder = load(holder, slot);
    store(m_, holder, slot, load(oldest, kNextInBucket));
  }

  mutator* m_;
  Roots<kRootCount> roots_;
  uint64_t entries_;
};

}  // namespace

std::unique_ptr<Server> make_cache(mutator* m, uint64_t items) { return std::make_unique<Cache>(m, items); }

}  // namespace jackdaw::bench
