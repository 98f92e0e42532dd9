// The weak table of symbols.
//
// It is a vector of ephemerons, probed linearly. Its raw bytes hold a part of each name's hash, so a probe
// touches no other symbol. A dead symbol keeps its place until the table is half full, and is rebuilt.
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

constexpr size_t kLeastTable = 256;

uint32_t* hashes(Value table) { return static_cast<uint32_t*>(jd_raw(object_of(table))); }

// The symbol of an entry, or 0 if it has died.
Value symbol_in(Value entry) {
  Value symbol = 0;
  jd_ephemeron_get(object_of(entry), &symbol, nullptr);
  return symbol;
}

// The index of the first entry with that hash that `is_wanted`, or of the empty one where it belongs.
template <class Test>
size_t probe(Value table, uint32_t hash, Test is_wanted) {
  const size_t mask = slot_count(table) - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    if (slots(table)[at] == 0 || (hashes(table)[at] == hash && is_wanted(slots(table)[at]))) return at;
  }
}

// Moves the living symbols to a table that they fill to a quarter at most.
void rebuild(Thread& t) {
  const Value& old = t.runtime[Shared::Symbols];
  std::vector<uint32_t> living;
  for (size_t i = 0; old != kNil && i < slot_count(old); ++i, t.poll()) {
    if (slots(old)[i] && symbol_in(slots(old)[i])) living.push_back(i);
  }
  const size_t size = std::bit_ceil(std::max(kLeastTable, 4 * living.size()));
  const Root table(t, t.allocate(Type::Vector, size, sizeof(uint32_t) * size));
  for (const size_t i : living) {
    const size_t at = probe(table, hashes(old)[i], [](Value) { return false; });
    hashes(table)[at] = hashes(old)[i];
    t.store(table, at, slots(old)[i]);
    t.poll();
  }
  t.runtime[Shared::Symbols] = table;
  t.runtime.symbol_count = living.size();
}

}  // namespace

Value intern(Thread& t, std::string_view name) {
  const auto hash = static_cast<uint32_t>(std::hash<std::string_view>()(name));
  const Lock lock(t, t.runtime.symbols_mutex);
  const Value& table = t.runtime[Shared::Symbols];
  if (table == kNil || 2 * t.runtime.symbol_count >= slot_count(table)) rebuild(t);
  Value found = 0;
  const size_t at = probe(table, hash, [&](Value entry) {
    found = symbol_in(entry);
    return found && symbol_name(found) == name;
  });
  if (slots(table)[at] != 0) return found;

  const Root symbol(t, t.allocate_pinned(Type::Symbol, 1, name.size()));
  slots(symbol)[0] = fixnum(hash);
  name.copy(reinterpret_cast<char*>(slots(symbol) + 1), name.size());
  const Value entry = t.ephemeron(symbol, kFalse);
  hashes(table)[at] = hash;
  t.store(table, at, entry);
  ++t.runtime.symbol_count;
  return symbol;
}

}  // namespace jackdaw::vm
