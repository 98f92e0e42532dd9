#include "gc/roots/address_map.hpp"

#include <new>

namespace jackdaw {
namespace {
constexpr size_t least_capacity = 4;
}

size_t AddressMap::Part::place_for(const void* key) const {
  size_t place = home(key);
  while (entries[place].key && entries[place].key != key) place = (place + 1) & (entries.size() - 1);
  return place;
}

void AddressMap::resize(Part& part, size_t capacity) {
  Vector<Entry> before = std::exchange(part.entries, Vector<Entry>(capacity));
  for (const Entry& entry : before)
    if (entry.key) part.entries[part.place_for(entry.key)] = entry;
  account_ += (capacity - before.size()) * sizeof(Entry);
  release_pages(before.data(), before.size() * sizeof(Entry));  // malloc would keep them
}

int64_t* AddressMap::find(const void* key) {
  Part& part = parts_[hash(key) % parts];
  if (part.size == 0) return nullptr;
  Entry& entry = part.entries[part.place_for(key)];
  return entry.key ? &entry.value : nullptr;
}

int64_t& AddressMap::find_or_add(const void* key) {
  if (int64_t* value = find(key)) return *value;
  Part& part = parts_[hash(key) % parts];
  if (4 * (part.size + 1) > 3 * part.entries.size())
    resize(part, std::max(least_capacity, 2 * part.entries.size()));
  ++part.size;
  ++size_;
  return (part.entries[part.place_for(key)] = {key, 0}).value;
}

// Each later entry of the run moves back into the gap, unless that would put it before its home.
void AddressMap::erase(const void* key) noexcept {
  Part& part = parts_[hash(key) % parts];
  const size_t mask = part.entries.size() - 1;
  size_t gap = part.place_for(key);
  for (size_t next = (gap + 1) & mask; part.entries[next].key; next = (next + 1) & mask)
    if (((next - part.home(part.entries[next].key)) & mask) >= ((next - gap) & mask)) {
      part.entries[gap] = part.entries[next];
      gap = next;
    }
  part.entries[gap] = {};
  --size_;
  if (8 * --part.size >= part.entries.size() || part.entries.size() <= 2 * least_capacity) return;
  try {
    const SpareMemory::Scope no_spare(nullptr);
    resize(part, part.entries.size() / 4);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it stays as large as it is
  }
}

}  // namespace jackdaw
