// Hashing, and the entries of a hash table. vm/lib/tables.scm has the rest.
//
// The entries are a vector: three counts, then a link, a key and a value for each entry, in the order that
// they came. Its raw bytes are the buckets. A bucket or a link names an entry by its number from 1, or none
// by 0. A link also holds its key's hash, which no collection changes, so growing hashes nothing again. A
// negative link chains the free entries.
//
// Threads may race on a table. So each number is checked before it is followed, and each walk is bounded.
#include "vm/builtins/checks.hpp"
#include "vm/runtime/equality.hpp"

namespace jackdaw::vm {
namespace {

enum class Equivalence { Eq, Eqv, Equal };

constexpr size_t kFirstCapacity = 8;
constexpr int kNumberBits = 31;
constexpr uint64_t kHashMask = (1 << 30) - 1;

// A view, stale after anything that collects.
class Entries {
 public:
  enum Count { kSize, kUsed, kFirstFree };
  static constexpr size_t kWidth = 3;
  static constexpr size_t kBucketBytes =
      2 * sizeof(uint32_t);  // two buckets to an entry keep the chains short

  Entries(Thread& t, Value vector) : t_(t), vector_(vector), capacity_(byte_count(vector) / kBucketBytes) {}

  size_t capacity() const { return capacity_; }
  bool has(size_t entry) const { return entry - 1 < capacity_; }

  size_t count(Count which) const { return fixnum_value(load(slots(vector_)[which])); }
  void set_count(Count which, size_t n) const { t_.store(vector_, which, natural(n)); }

  Value key(size_t entry) const { return load(slots(vector_)[kWidth * entry + 1]); }
  Value value(size_t entry) const { return load(slots(vector_)[kWidth * entry + 2]); }
  uint64_t hash(size_t entry) const { return link(entry) >> kNumberBits; }
  size_t next(size_t entry) const { return link(entry) & ((size_t{1} << kNumberBits) - 1); }
  size_t first(uint64_t hash) const { return __atomic_load_n(bucket(hash), __ATOMIC_RELAXED); }
  bool is_free(size_t entry) const { return link(entry) < 0; }

  void fill(size_t entry, Value key, Value value) const {
    t_.store(vector_, kWidth * entry + 1, key);
    t_.store(vector_, kWidth * entry + 2, value);
  }

  // Puts the entry first in its bucket.
  void chain(size_t entry, uint64_t hash) const {
    set_link(entry, hash << kNumberBits | first(hash));
    set_first(hash, entry);
  }

  void unchain(size_t entry) const {
    size_t before = first(hash(entry));
    if (before == entry) return set_first(hash(entry), next(entry));
    for (size_t steps = 0; has(before) && steps < capacity_; before = next(before), ++steps) {
      if (next(before) == entry) return set_link(before, hash(before) << kNumberBits | next(entry));
    }
  }

  // An entry that is not in use, or 0.
  size_t take_free() const {
    if (const size_t entry = count(kFirstFree); has(entry)) {
      set_count(kFirstFree, ~link(entry));
      return entry;
    }
    const size_t entry = count(kUsed) + 1;
    if (!has(entry)) return 0;
    set_count(kUsed, entry);
    return entry;
  }

  // False if there is no room.
  bool add(uint64_t hash, Value key, Value value) const {
    const size_t entry = take_free();
    if (entry == 0) return false;
    fill(entry, key, value);
    chain(entry, hash);
    set_count(kSize, count(kSize) + 1);
    return true;
  }

  void free(size_t entry) const {
    fill(entry, kUnbound, kFalse);
    set_link(entry, ~count(kFirstFree));
    set_count(kFirstFree, entry);
  }

 private:
  int64_t link(size_t entry) const { return fixnum_value(load(slots(vector_)[kWidth * entry])); }
  void set_link(size_t entry, uint64_t link) const { t_.store(vector_, kWidth * entry, natural(link)); }
  uint32_t* bucket(uint64_t hash) const {
    return reinterpret_cast<uint32_t*>(slots(vector_) + kWidth * (capacity_ + 1)) +
           (hash & (2 * capacity_ - 1));
  }
  void set_first(uint64_t hash, size_t entry) const {
    __atomic_store_n(bucket(hash), static_cast<uint32_t>(entry), __ATOMIC_RELAXED);
  }

  Thread& t_;
  Value vector_;
  size_t capacity_;  // a power of two
};

// What a search gives, and back.
Value found(size_t entry) { return natural(Entries::kWidth * entry + 2); }
Value missing(uint64_t hash) { return natural(~hash); }
size_t entry_in(Value result) { return fixnum_value(result) / Entries::kWidth; }
uint64_t hash_in(Value result) { return ~fixnum_value(result); }

Value allocate_entries(Thread& t, size_t capacity) {
  if (capacity > kMaxTableEntries)
    fail(ErrorKind::Resource,
         "a hash table would be above the limit of " + std::to_string(kMaxTableEntries) + " entries");
  return t.allocate(Type::Vector, Entries::kWidth * (capacity + 1), Entries::kBucketBytes * capacity);
}

// A copy, with this many times the capacity.
[[gnu::noinline]] Value copy_entries(Thread& t, Value vector, size_t factor) {
  const Root from(t, vector);
  const Root to(t, allocate_entries(t, factor * Entries(t, from).capacity()));
  const size_t used = Entries(t, from).count(Entries::kUsed);
  if (used > kShortList) {
    copy_slots(t, to, 0, from, 0, slot_count(from));
  } else {  // a new object needs no barrier until the first poll
    for (size_t i = 0; i < Entries::kWidth * (used + 1); ++i) slots(to)[i] = load(slots(from)[i]);
  }
  for (size_t entry = 1; entry <= used; t.poll()) {
    const Entries copy(t, to);
    for (const size_t last = std::min<size_t>(used, entry + kShortList); entry <= last; ++entry) {
      if (!copy.is_free(entry)) copy.chain(entry, copy.hash(entry));
    }
  }
  return to;
}

// (%fit-entries entries) gives them, or smaller ones if seven eighths are free.
Value fit_entries(Thread& t, Arguments a) {
  const size_t size = Entries(t, a[0]).count(Entries::kSize), capacity = Entries(t, a[0]).capacity();
  if (capacity <= 8 * kFirstCapacity || size >= capacity / 8) return a[0];
  const Root to(t, allocate_entries(t, std::bit_ceil(std::max(kFirstCapacity, 2 * size))));
  for (size_t entry = 1, used = Entries(t, a[0]).count(Entries::kUsed); entry <= used; ++entry, t.poll()) {
    const Entries from(t, a[0]);
    if (!from.is_free(entry)) Entries(t, to).add(from.hash(entry), from.key(entry), from.value(entry));
  }
  return to;
}

// In the entries a[0], from `entry` on. `is_wanted` takes a key, and may collect.
template <class Test>
Value search(Thread& t, Arguments a, uint64_t hash, size_t entry, Test is_wanted) {
  for (size_t steps = 0;; ++steps, t.poll()) {
    const Entries entries(t, a[0]);
    if (!entries.has(entry) || steps == entries.capacity()) return missing(hash);
    const size_t next = entries.next(entry);
    if (entries.hash(entry) == hash && is_wanted(entries.key(entry))) return found(entry);
    entry = next;
  }
}

[[gnu::noinline]] Value find_any_key(Thread& t, Arguments a) {
  const auto kind = static_cast<Equivalence>(fixnum_value(a[2]));
  const uint64_t hash = (kind == Equivalence::Equal ? equal_hash : eqv_hash)(t, a[1]) & kHashMask;
  return search(t, a, hash, Entries(t, a[0]).first(hash), [&](Value key) {
    if (key == a[1] || kind == Equivalence::Eq) return key == a[1];
    return kind == Equivalence::Eqv ? is_eqv(t, key, a[1]) : is_equal(t, key, a[1]);
  });
}

// (%find-entry entries key equivalence). Nearly every chain is short.
Value find_entry(Thread& t, Arguments a) {
  constexpr int kShortChain = 8;
  if (const Value key = a[1]; is_simple_key(key)) {
    const Entries entries(t, a[0]);
    const uint64_t hash = simple_hash(key) & kHashMask;
    size_t entry = entries.first(hash);
    for (int steps = 0; steps < kShortChain; ++steps, entry = entries.next(entry)) {
      if (!entries.has(entry)) return missing(hash);
      if (entries.key(entry) == key) return found(entry);
    }
  }
  return find_any_key(t, a);
}

// (%next-entry entries hash found-before), where the last is #f at first.
Value next_entry(Thread& t, Arguments a) {
  const Entries entries(t, a[0]);
  const uint64_t hash = fixnum_value(a[1]);
  return search(t, a, hash, a[2] == kFalse ? entries.first(hash) : entries.next(entry_in(a[2])),
                [](Value) { return true; });
}

// (%add-entry! entries missing key value) gives the entries, or larger ones.
[[gnu::flatten]] Value add_entry(Thread& t, Arguments a) {
  Value vector = a[0];
  while (!Entries(t, vector).add(hash_in(a[1]), a[2], a[3])) vector = copy_entries(t, vector, 2);
  return vector;
}

// (%remove-entry! entries found)
Value remove_entry(Thread& t, Arguments a) {
  const Entries entries(t, a[0]);
  const size_t entry = entry_in(a[1]);
  if (entries.is_free(entry)) return kUnspecified;
  entries.unchain(entry);
  entries.free(entry);
  entries.set_count(Entries::kSize, entries.count(Entries::kSize) - 1);
  return kUnspecified;
}

// (hash object [bound])
template <uint64_t kHash(Thread&, Value)>
Value hash(Thread& t, Arguments a) {
  const uint64_t full = kHash(t, a[0]) & kMaxFixnum;
  return natural(a.has(1) ? full % as_between(a[1], 1, kMaxFixnum) : full);
}

constexpr Builtin kBuiltins[] = {
    {"hash", 1, 2, hash<equal_hash>},
    {"hash-by-identity", 1, 2, hash<eqv_hash>},
    {"%make-entries", 0, 0, [](Thread& t, Arguments) { return allocate_entries(t, kFirstCapacity); }},
    {"%copy-entries", 2, 2, [](Thread& t, Arguments a) { return copy_entries(t, a[0], fixnum_value(a[1])); }},
    {"%fit-entries", 1, 1, fit_entries},
    {"%find-entry", 3, 3, find_entry},
    {"%next-entry", 3, 3, next_entry},
    {"%add-entry!", 4, 4, add_entry},
    {"%remove-entry!", 2, 2, remove_entry},
};

}  // namespace

std::span<const Builtin> table_builtins() { return kBuiltins; }

}  // namespace jackdaw::vm
