#include "gc/space/object_map.hpp"

#include <numeric>

#include "gc/base/bits.hpp"

namespace jackdaw {

ObjectMap::ObjectMap(const Options& options, const Reservation& reservation) : reservation_(reservation) {
  if (options.is_conservative())
    table_.emplace(reservation, sizeof(Entries), SideTable::Covers::regions, Pages::small);
}

void ObjectMap::add_span(Span objects) const {
  Entries& entries = entries_around(objects.top);
  for_each_bit_mask(offset_of(objects.top), objects.words(),
                    [&](size_t index, uint64_t mask) { entries.used[index] |= mask; });
  note_start(objects.top);
}

void ObjectMap::remove_span(Span memory) const {
  Entries& entries = entries_around(memory.top);
  const size_t first = offset_of(memory.top), end = first + memory.words();
  for_each_bit_mask(first, memory.words(),
                    [&](size_t index, uint64_t mask) { entries.used[index] &= ~mask; });
  for (size_t block = first / block_words; block * block_words < end; ++block) {
    const size_t start = block * block_words + load_relaxed(entries.starts[block]) - 1;
    if (start >= first && start < end) store_relaxed(entries.starts[block], 0);
  }
}

// The region's first word if there is none.
Word* ObjectMap::last_known_start(const Word* address) const {
  const Entries& entries = entries_around(address);
  Word* region = reservation_.region(reservation_.region_of(address)).top;
  for (size_t block = offset_of(address) / block_words + 1; block-- > 0;) {
    const size_t start = load_relaxed(entries.starts[block]);
    if (Word* object = region + block * block_words + start; start != 0 && object - 1 <= address)
      return object - 1;
  }
  return region;
}

ObjectMap::Found ObjectMap::find(const Word* address) const {
  const Entries& entries = entries_around(address);
  const size_t word = offset_of(address);
  if (!(entries.used[word / 64] >> word % 64 & 1)) return {};

  Word* object = last_known_start(address);
  const size_t known = offset_of(object);
  size_t first = known;
  for_each_bit_mask(known, word + 1 - known, [&](size_t index, uint64_t mask) {
    if (const uint64_t unused = ~entries.used[index] & mask) first = index * 64 + std::bit_width(unused);
  });
  object += first - known;

  const Word* start = object;
  note_start(object);
  for (Word* next = nullptr; (next = object + small_object_words(header_of(object))) <= address;
       object = next) {
    __builtin_prefetch(next + tuning::relabel_ahead_words);
    if (offset_of(next) / block_words != offset_of(object) / block_words) note_start(next);
  }
  return {object, saturating_minus(object - start, 2 * block_words)};
}

// Past the last object it reads zeros, or whatever was there before, and so must leave no notes.
Word* ObjectMap::find_from(Word* first, const Word* address) const {
  Word* object = std::max(first, last_known_start(address));
  for (Word header = 0; (header = header_of(object)) != 0; object += small_object_words(header))
    if (object + small_object_words(header) > address) return object;
  return nullptr;
}

size_t ObjectMap::used_words(RegionIndex region) const {
  const auto& used = table_->as<Entries>()[region].used;
  return std::transform_reduce(used.begin(), used.end(), size_t{0}, std::plus(),
                               [](uint64_t bits) { return std::popcount(bits); });
}

}  // namespace jackdaw
