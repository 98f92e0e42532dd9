// The weak table of symbols.
//
// It is a vector of ephemerons, probed linearly. Its raw bytes hold each symbol's address and a part of its
// hash, so a probe touches no other symbol. A dead symbol's place is taken by the next of the same hash, or
// dropped when the table is rebuilt.
//
// An ephemeron breaks even if a finalizer is about to get its key back. So once a program has finalizers,
// symbols are guarded: each is finalizable too, which keeps its address good until forget_symbol.
#include "vm/runtime/symbols.hpp"

#include "vm/runtime/collections.hpp"
#include "vm/runtime/finalization.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

constexpr size_t kLeastTable = 256;
constexpr Value kUnused = 0, kForgotten = kFalse;
// A thread tidies after making this many symbols, by what it finds in this many places.
constexpr size_t kSymbolsBetweenTidying = 1024, kSampledPlaces = 256;

struct Key {
  uint64_t symbol : 48;
  uint64_t tag : 16;
};

Key* keys(Value table) { return static_cast<Key*>(jd_raw(object_of(table))); }
uint32_t hash_of(Value symbol) { return fixnum_value(slots(symbol)[0]); }
uint64_t tag_of(uint32_t hash) { return hash * uint32_t{0x9e3779b9} >> 16; }

// Asking keeps nothing alive.
bool is_unbroken(Value entry) {
  return is_reference(entry) && jd_ephemeron_get(object_of(entry), nullptr, nullptr);
}

// Whether the address in that place is good.
bool has_symbol(const Thread& t, Value table, size_t at) {
  return t.runtime.guards_symbols ? is_reference(slots(table)[at]) : is_unbroken(slots(table)[at]);
}

// The first place with that hash that `is_wanted`, or the unused one where it belongs.
template <class Test>
size_t probe(Value table, uint32_t hash, Test is_wanted) {
  const size_t mask = slot_count(table) - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    if (slots(table)[at] == kUnused || (keys(table)[at].tag == tag_of(hash) && is_wanted(at))) return at;
  }
}

// Moves the living symbols to a table that they fill to a third at most.
void rebuild(Thread& t) {
  const Value& old = t.runtime[Shared::Symbols];
  const size_t places = old == kNil ? 0 : slot_count(old);
  size_t living = 0;
  for (size_t i = 0; i < places; ++i, t.poll()) living += has_symbol(t, old, i);
  const size_t size = std::bit_ceil(std::max(kLeastTable, 3 * living));
  const Root table(t, t.allocate(Type::Vector, size, sizeof(Key) * size));
  for (size_t i = 0; i < places; ++i, t.poll()) {
    if (!has_symbol(t, old, i)) continue;
    const size_t at = probe(table, hash_of(keys(old)[i].symbol), [](size_t) { return false; });
    keys(table)[at] = keys(old)[i];
    t.store(table, at, slots(old)[i]);
  }
  t.runtime[Shared::Symbols] = table;
  t.runtime.symbol_count = living;
}

Value find_or_add(Thread& t, std::string_view name, uint32_t hash, size_t& made) {
  const Lock lock(t, t.runtime.symbols_mutex);
  const Value& table = t.runtime[Shared::Symbols];
  if (table == kNil || 2 * t.runtime.symbol_count >= slot_count(table)) rebuild(t);
  size_t vacant = SIZE_MAX;
  size_t at = probe(table, hash, [&](size_t place) {
    if (has_symbol(t, table, place)) return symbol_name(keys(table)[place].symbol) == name;
    return vacant = place, false;
  });

  Root symbol(t, 0);
  if (Value found = 0; slots(table)[at] != kUnused) {
    if (jd_ephemeron_get(object_of(slots(table)[at]), &found, nullptr)) return found;
    if (t.runtime.guards_symbols) symbol = keys(table)[at].symbol;
  } else if (vacant != SIZE_MAX) {
    at = vacant;
  }
  const bool is_new = symbol == 0;
  if (is_new) {
    const Root text(t, make_bytevector(t, name, Type::Name));
    symbol = t.allocate_pinned(Type::Symbol, 2);
    t.store(symbol, 0, fixnum(hash));
    t.store(symbol, 1, text);
    ++made;
  }
  const Value entry = t.ephemeron(symbol, kFalse);
  if (is_new && t.runtime.guards_symbols) jd_finalize_later(t.mutator, object_of(symbol));
  t.runtime.symbol_count += slots(table)[at] == kUnused;
  keys(table)[at] = {symbol, tag_of(hash)};
  t.store(table, at, entry);
  return symbol;
}

}  // namespace

Value intern(Thread& t, std::string_view name) {
  thread_local size_t made = 0;
  if (made >= kSymbolsBetweenTidying) {
    made = 0;
    if (t.runtime.guards_symbols) collect_finalizable(t);
    tidy_symbols(t);
  }
  const uint32_t hash = (LongWork(t, name.size()), std::hash<std::string_view>()(name));
  return find_or_add(t, name, hash, made);
}

// No request is served meanwhile, so that each symbol is registered once.
void guard_symbols(Thread& t) {
  if (t.runtime.guards_symbols) return;
  const Lock lock(t, t.runtime.symbols_mutex);
  if (t.runtime.guards_symbols) return;
  const Value& table = t.runtime[Shared::Symbols];
  for (size_t i = 0; table != kNil && i < slot_count(table); ++i, t.let_pause()) {
    if (slots(table)[i] == kUnused) continue;
    if (Value symbol = 0; jd_ephemeron_get(object_of(slots(table)[i]), &symbol, nullptr))
      jd_finalize_later(t.mutator, object_of(symbol));
    else
      t.store(table, i, kForgotten);
  }
  t.runtime.guards_symbols = true;
}

bool forget_symbol(Thread& t, Value symbol) {
  const Lock lock(t, t.runtime.symbols_mutex);
  const Value table = t.runtime[Shared::Symbols];
  const size_t at = probe(table, hash_of(symbol), [&](size_t place) {
    return keys(table)[place].symbol == symbol && has_symbol(t, table, place);
  });
  if (is_unbroken(slots(table)[at])) return false;
  t.store(table, at, kForgotten);
  return true;
}

void tidy_symbols(Thread& t) {
  const Lock lock(t, t.runtime.symbols_mutex);
  const Value table = t.runtime[Shared::Symbols];
  if (table == kNil || slot_count(table) < 16 * kSampledPlaces) return;
  size_t living = 0;
  for (size_t i = 0; i < kSampledPlaces; ++i)
    living += has_symbol(t, table, i * (slot_count(table) / kSampledPlaces));
  if (32 * living < kSampledPlaces && 8 * t.runtime.symbol_count > slot_count(table)) rebuild(t);
}

}  // namespace jackdaw::vm
