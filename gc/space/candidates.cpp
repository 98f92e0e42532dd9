#include "gc/space/candidates.hpp"

#include <new>

namespace jackdaw {
namespace {

// What waits to be scanned is an address, with its length in words above it.
constexpr unsigned length_shift = 48;
constexpr uint64_t only_slots = 1;

uint64_t range_of(const Word* first, size_t words) {
  return reinterpret_cast<uint64_t>(first) | words << length_shift;
}

}  // namespace

bool Candidates::open(std::span<const RegionIndex> regions) try {
  memory_.emplace(regions.size() * (tuning::slots_per_candidate * word_bytes + sizeof(Entry)), Pages::small);
  count_ = regions.size();
  all_vetoed_ = false;
  for (uint32_t number = 0; number < count_; ++number) {
    entries()[number].region = regions[number];
    numbers_[regions[number]] = number;
    snapshot_.set_kind(regions[number], RegionKind::candidate);
  }
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void Candidates::close() {
  for (size_t number = 0; number < count_; ++number) numbers_[region(number)] = 0;
  for (uint64_t dropped = 0; unscanned_.take({&dropped, 1}) != 0;) --unscanned_count_;
  count_ = 0;
  memory_.reset();
}

void Candidates::empty(RegionIndex region) {
  leave_in_place(region);
  numbers_[region] = emptied;
}

void Candidates::list_slot(const jd_value* slot, size_t word) {
  const size_t holder = reservation_.index_of(slot);
  if (holder >= reservation_.words() || holder / region_words == word / region_words) return;
  Entry& entry = entry_of(word);
  if (load_relaxed(entry.slots) > tuning::slots_per_candidate) return;
  const uint32_t place = std::atomic_ref(entry.slots).fetch_add(1, std::memory_order_relaxed);
  if (place < tuning::slots_per_candidate)
    list(&entry - entries())[place] =
        reinterpret_cast<uintptr_t>(slot) | (was_emptied(holder / region_words) ? in_emptied_region : 0);
}

void Candidates::scan_objects(Span objects) {
  if (!is_open()) return;
  for (Word* object = objects.top; object < objects.end; object += small_object_words(header_of(object)))
    for (const jd_value& slot : reservation_.traced_slots(object)) list_if_needed(&slot);
}

void Candidates::scan(uint64_t range) {
  auto* first = reinterpret_cast<Word*>(range << (64 - length_shift) >> (64 - length_shift) & ~only_slots);
  const size_t words = range >> length_shift;
  if (!(range & only_slots)) return scan_objects({first, first + words});
  for (const jd_value& slot : Slots(first, words)) list_if_needed(&slot);
}

void Candidates::scan_soon(uint64_t range) {
  if (range >> length_shift <= tuning::scanned_at_once_words) return scan(range);
  ++unscanned_count_;
  if (unscanned_.push({&range, 1}) == 1) return;
  --unscanned_count_;
  veto_all();
}

void Candidates::scan_objects_soon(Span objects) {
  if (is_open()) scan_soon(range_of(objects.top, objects.words()));
}

void Candidates::scan_slots_soon(Slots slots) {
  for (size_t first = 0; is_open() && !all_vetoed_ && first < slots.size(); first += region_words)
    scan_soon(range_of(&slots[first], std::min(region_words, slots.size() - first)) | only_slots);
}

bool Candidates::scan_some() {
  uint64_t range = 0;
  if (unscanned_.take({&range, 1}) == 0) return has_work();
  scan(range);
  --unscanned_count_;
  return true;
}

}  // namespace jackdaw
