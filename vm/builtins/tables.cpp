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
  static constexpr size_t kBuckets = 4;  // to an entry, so that few searches go down a chain
  static constexpr size_t kBucketBytes = kBuckets * sizeof(uint32_t);

  Entries(Thread& t, Value vector)
      : mutator_(t.mutator), vector_(vector), capacity_(byte_count(vector) / kBucketBytes) {}

  size_t capacity() const { return capacity_; }
  bool has(size_t entry) const { return entry - 1 < capacity_; }

  size_t count(Count which) const { return fixnum_value(load(slots(vector_)[which])); }
  void set_count(Count which, size_t n) const { set(which, natural(n)); }

  Value key(size_t entry) const { return load(slots(vector_)[kWidth * entry + 1]); }
  Value value(size_t entry) const { return load(slots(vector_)[kWidth * entry + 2]); }
  uint64_t hash(size_t entry) const { return link(entry) >> kNumberBits; }
  size_t next(size_t entry) const { return link(entry) & ((size_t{1} << kNumberBits) - 1); }
  size_t first(uint64_t hash) const { return __atomic_load_n(bucket(hash), __ATOMIC_RELAXED); }
  bool is_free(size_t entry) const { return link(entry) < 0; }

  void set_value(size_t entry, Value value) const { set(kWidth * entry + 2, value); }
  void fill(size_t entry, Value key, Value value) const {
    set(kWidth * entry + 1, key);
    set_value(entry, value);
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
  void set(size_t slot, Value value) const {
    jd_store(mutator_, jd_deref(vector_ - kObjectTag), slot, value);
  }
  int64_t link(size_t entry) const { return fixnum_value(load(slots(vector_)[kWidth * entry])); }
  void set_link(size_t entry, uint64_t link) const { set(kWidth * entry, natural(link)); }
  uint32_t* bucket(uint64_t hash) const {
    return reinterpret_cast<uint32_t*>(slots(vector_) + kWidth * (capacity_ + 1)) +
           (hash & (kBuckets * capacity_ - 1));
  }
  void set_first(uint64_t hash, size_t entry) const {
    __atomic_store_n(bucket(hash), static_cast<uint32_t>(entry), __ATOMIC_RELAXED);
  }

  jd_mutator* mutator_;
  Value vector_;
  size_t capacity_;  // a power of two
};

// What a search gives, and back.
Value found(size_t entry) { return natural(Entries::kWidth * entry + 2); }
Value missing(uint64_t hash) { return natural(~hash); }
size_t entry_in(Value result) { return static_cast<size_t>(fixnum_value(result)) / Entries::kWidth; }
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
  const size_t stride = used > kShortList ? 0 : used;  // in a large table, any bucket may cost a page fault
  for (size_t entry = 1; entry <= used; t.poll()) {
    const Entries copy(t, to);
    for (const size_t last = std::min(used, entry + stride); entry <= last; ++entry) {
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

// From `entry` on. `is_wanted` takes a key, and may collect.
template <class Test>
Value search(Thread& t, Value vector, uint64_t hash, size_t entry, Test is_wanted) {
  const Root saved(t, vector);
  for (size_t steps = 0;; ++steps, t.poll()) {
    const Entries entries(t, saved);
    if (!entries.has(entry) || steps == entries.capacity()) return missing(hash);
    const size_t next = entries.next(entry);
    if (entries.hash(entry) == hash && is_wanted(entries.key(entry))) return found(entry);
    entry = next;
  }
}

// The slots of the record that vm/lib/tables.scm defines.
constexpr size_t kEntriesSlot = 1, kEquivalenceSlot = 4;
Value entries_of(Value table) { return load(slots(table)[kEntriesSlot]); }

[[gnu::noinline]] Value find_any_key(Thread& t, Arguments a) {
  const auto kind = static_cast<Equivalence>(fixnum_value(slots(a[0])[kEquivalenceSlot]));
  const uint64_t hash = (kind == Equivalence::Equal ? equal_hash : eqv_hash)(t, a[1]) & kHashMask;
  const Value vector = entries_of(a[0]);
  return search(t, vector, hash, Entries(t, vector).first(hash), [&](Value key) {
    if (key == a[1] || kind == Equivalence::Eq) return key == a[1];
    return kind == Equivalence::Eqv ? is_eqv(t, key, a[1]) : is_equal(t, key, a[1]);
  });
}

// For a table a[0] that has an Equivalence, and the key a[1]. Nearly every search is for a simple key, and
// ends within a few entries. Any other is left to kGeneral.
template <Value kGeneral(Thread&, Arguments), class Found, class Missing>
[[gnu::always_inline]] inline Value search_briefly(Thread& t, Arguments a, Found if_found,
                                                   Missing if_missing) {
  const Value key = a[1];
  if (!is_fixnum(key) && !is_simple_key(key)) return kGeneral(t, a);
  const Entries entries(t, entries_of(a[0]));
  const uint64_t hash = simple_hash(key) & kHashMask;
  size_t entry = entries.first(hash);
#pragma GCC unroll 3
  for (int steps = 0; steps < 3; ++steps, entry = entries.next(entry)) {
    if (!entries.has(entry)) return if_missing(entries, hash);
    if (entries.key(entry) == key) return if_found(entries, entry);
  }
  return kGeneral(t, a);
}

// (%find-entry table key)
Value find_entry(Thread& t, Arguments a) {
  return search_briefly<find_any_key>(
      t, a, [](const Entries&, size_t entry) { return found(entry); },
      [](const Entries&, uint64_t hash) { return missing(hash); });
}

[[gnu::noinline]] Value look_up_any_key(Thread& t, Arguments a) {
  const size_t entry = entry_in(find_any_key(t, a));
  const Entries entries(t, entries_of(a[0]));
  return entries.has(entry) ? entries.value(entry) : a[2];
}

// (%look-up table key default)
Value look_up(Thread& t, Arguments a) {
  return search_briefly<look_up_any_key>(
      t, a, [](const Entries& entries, size_t entry) { return entries.value(entry); },
      [&](const Entries&, uint64_t) { return a[2]; });
}

// (%next-entry entries hash found-before), where the last is #f at first.
Value next_entry(Thread& t, Arguments a) {
  const Entries entries(t, a[0]);
  const uint64_t hash = fixnum_value(a[1]);
  return search(t, a[0], hash, a[2] == kFalse ? entries.first(hash) : entries.next(entry_in(a[2])),
                [](Value) { return true; });
}

// The key a[1] and the value a[2], to the table a[0].
[[gnu::noinline]] Value add_entry(Thread& t, Arguments a, uint64_t hash) {
  while (!Entries(t, entries_of(a[0])).add(hash, a[1], a[2])) {
    const Value larger = copy_entries(t, entries_of(a[0]), 2);
    t.store(a[0], kEntriesSlot, larger);
  }
  return kUnspecified;
}

[[gnu::noinline]] Value put_any_key(Thread& t, Arguments a) {
  const Value result = find_any_key(t, a);
  if (fixnum_value(result) < 0) return add_entry(t, a, hash_in(result));
  const Entries entries(t, entries_of(a[0]));
  if (entries.has(entry_in(result))) entries.set_value(entry_in(result), a[2]);
  return kUnspecified;
}

// (%put! table key value)
[[gnu::flatten]] Value put(Thread& t, Arguments a) {
  return search_briefly<put_any_key>(
      t, a,
      [&](const Entries& entries, size_t entry) { return entries.set_value(entry, a[2]), kUnspecified; },
      [&](const Entries& entries, uint64_t hash) {
        return entries.add(hash, a[1], a[2]) ? kUnspecified : add_entry(t, a, hash);
      });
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

constexpr Builtin kTableBuiltins[] = {
    {"hash", 1, 2, hash<equal_hash>},
    {"hash-by-identity", 1, 2, hash<eqv_hash>},
    {"%make-entries", 0, 0, [](Thread& t, Arguments) { return allocate_entries(t, kFirstCapacity); }},
    {"%copy-entries", 2, 2, [](Thread& t, Arguments a) { return copy_entries(t, a[0], fixnum_value(a[1])); }},
    {"%fit-entries", 1, 1, fit_entries},
    {"%find-entry", 2, 2, find_entry},
    {"%look-up", 3, 3, look_up},
    {"%put!", 3, 3, put},
    {"%next-entry", 3, 3, next_entry},
    {"%add-entry!", 4, 4, [](Thread& t, Arguments a) { return add_entry(t, a, hash_in(a[3])); }},
    {"%remove-entry!", 2, 2, remove_entry},
};

}  // namespace

std::span<const Builtin> table_builtins() { return kTableBuiltins; }

}  // namespace jackdaw::vm
