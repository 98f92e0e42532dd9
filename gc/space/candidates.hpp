// The sparse old regions that a cycle means to empty, each with a list of the old slots that may refer to it.
//
// They are chosen at the snapshot. From then on markers list the slots of the snapshot's objects, the barrier
// those that mutators write, and whoever makes an object old has its slots scanned. Frames, handles and young
// objects need no list, since every minor collection reads them. A region is *vetoed* if its list overflows,
// which rules out popular objects, or if something that a minor collection passes over refers to it: a pin, a
// weak list or the clean part of a stack.
//
// A listed slot may have changed since, but it is still a slot: its object is alive for this cycle. Only
// evacuation itself frees such objects, so an entry says whether its own region had been emptied by then.
//
// Any thread may list or veto. The lists are read in a pause, when no step is left to do either.
#pragma once

#include <optional>

#include "gc/scheduler/steal_queue.hpp"
#include "gc/space/snapshot_map.hpp"

namespace jackdaw {

class Candidates {
 public:
  Candidates(const Reservation& reservation, SnapshotMap& snapshot)
      : reservation_(reservation), snapshot_(snapshot), numbers_(reservation.region_count()) {}

  // ---- In a pause ----
  // Just after the snapshot has been taken. The regions are numbered in this order. False if there is no
  // memory.
  bool open(std::span<const RegionIndex> regions);

  // With every seat held. Every region must have been taken out, unless the snapshot is not used again.
  void close();

  size_t count() const { return count_; }
  RegionIndex region(size_t number) const { return entries()[number].region; }
  size_t slot_count(size_t number) const { return entries()[number].slots; }
  bool is_vetoed(size_t number) const {
    return all_vetoed_ || slot_count(number) > tuning::slots_per_candidate;
  }
  bool was_emptied(RegionIndex region) const {
    return is_open() && region < reservation_.region_count() && numbers_[region] == emptied;
  }

  // Each takes a region out.
  void leave_in_place(RegionIndex region) { snapshot_.set_kind(region, RegionKind::old); }
  void empty(RegionIndex region);

  // Calls `visit` for each listed slot of a region that still exists.
  template <class Visit>
  void for_each_slot(size_t number, Visit visit) const {
    const std::span slots(list(number), slot_count(number));
    for (size_t i = 0; i < slots.size(); ++i) {
      __builtin_prefetch(
          reinterpret_cast<const void*>(slots[std::min(i + tuning::items_ahead, slots.size() - 1)]), 1);
      auto* slot = reinterpret_cast<jd_value*>(slots[i] & ~in_emptied_region);
      if (slots[i] & in_emptied_region || !was_emptied(reservation_.region_of(slot))) visit(slot);
    }
  }

  // Returns the memory of the lists of these regions, which have been taken out.
  void release_lists(size_t first, size_t end) const {
    release_pages(list(first), (list(end) - list(first)) * word_bytes);
  }

  // For small objects that lie side by side, and for slots, that have become old. Long ones are left to
  // steps.
  void scan_objects_soon(Span objects);
  void scan_slots_soon(Slots slots);

  // Whether that has been done.
  bool are_lists_whole() const { return unscanned_count_ == 0; }

  // ---- From any thread ----
  bool is_open() const { return count_ != 0; }
  bool holds(jd_value value) const { return is_open() && holds_word(reservation_.word_of(value)); }

  // For a slot that refers to this word of a candidate. One outside the heap is ignored.
  void list_slot(const jd_value* slot, size_t word);
  void list_if_needed(const jd_value* slot) {
    const size_t word = reservation_.word_of(load_relaxed(*slot));
    if (holds_word(word)) list_slot(slot, word);
  }
  void scan_objects(Span objects);

  void veto(jd_value value) {
    if (holds(value)) store_relaxed(entry_of(reservation_.word_of(value)).slots, vetoed);
  }
  void veto(const Word* object) { veto(reservation_.reference_to(object)); }
  void veto_all() { all_vetoed_.store(true, std::memory_order_relaxed); }

  // From a seat. False if nothing was left to scan.
  bool has_work() const { return unscanned_.size() != 0; }
  bool scan_some();

 private:
  static constexpr uint32_t emptied = UINT32_MAX, vetoed = UINT32_MAX / 2;
  static constexpr uintptr_t in_emptied_region = 1;

  struct Entry {
    RegionIndex region;
    uint32_t slots;
  };

  bool holds_word(size_t word) const {
    return word < reservation_.words() && snapshot_.kinds()[word / region_words] == RegionKind::candidate;
  }
  Entry* entries() const { return reinterpret_cast<Entry*>(list(count_)); }
  Entry& entry_of(size_t word) const { return entries()[numbers_[word / region_words]]; }
  uintptr_t* list(size_t number) const {
    return reinterpret_cast<uintptr_t*>(memory_->start()) + number * tuning::slots_per_candidate;
  }
  void scan_soon(uint64_t range);
  void scan(uint64_t range);

  const Reservation& reservation_;
  SnapshotMap& snapshot_;
  Table<uint32_t> numbers_;        // by region
  std::optional<Mapping> memory_;  // the lists, and then the entries
  size_t count_ = 0;
  std::atomic<bool> all_vetoed_{false};
  StealQueue unscanned_{tuning::spans_to_scan};
  std::atomic<size_t> unscanned_count_{0};  // lowering it releases what has been listed
};

}  // namespace jackdaw
