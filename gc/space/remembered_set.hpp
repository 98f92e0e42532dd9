// The old slots that may hold a young reference: a bit for each slot, and a flag for each card of 4,096.
//
// The set is exact, has no duplicates, comes out in address order and cannot overflow. Any thread may add to
// it; only a pause removes. The flag is written before the bit, and a slot is added or in its mutator's notes
// before it is written, so that a child forked at any moment can make the set sound.
#pragma once

#include <bit>
#include <cstring>

#include "gc/os/atomic.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

class RememberedSet {
 public:
  static constexpr size_t card_slots = 4096;

  explicit RememberedSet(const Reservation& reservation)
      : reservation_(reservation),
        bits_(reservation.words() / 64),
        cards_(reservation.words() / card_slots) {}

  // For jd_mutator::remembered.
  uintptr_t biased_bits() const {
    return reinterpret_cast<uintptr_t>(bits_.data()) - reinterpret_cast<uintptr_t>(reservation_.base()) / 64;
  }

  // Adds the slots `first + i` for each bit i of `slots`. `first` is a multiple of 64 slots into the heap.
  void add_among_64(const jd_value* first, uint64_t slots) {
    const size_t index = reservation_.index_of(first);
    if (!load_relaxed(cards_[index / card_slots])) store_relaxed(cards_[index / card_slots], 1);
    if (slots & ~load_relaxed(bits_[index / 64]))
      std::atomic_ref(bits_[index / 64]).fetch_or(slots, std::memory_order_release);
  }

  void add(const jd_value* slot) {
    const size_t bit = reservation_.index_of(slot) % 64;
    add_among_64(slot - bit, uint64_t{1} << bit);
  }

  // Neighbours share one atomic operation.
  void add_all(std::span<const jd_value* const> slots) {
    for (size_t next = 0; next < slots.size();) {
      const jd_value* first = slots[next] - reservation_.index_of(slots[next]) % 64;
      uint64_t among = 0;
      for (size_t bit = 0; next < slots.size() && (bit = slots[next] - first) < 64; ++next)
        among |= uint64_t{1} << bit;
      add_among_64(first, among);
    }
  }

  bool contains(const jd_value* slot) const {
    const size_t index = reservation_.index_of(slot);
    return cards_[index / card_slots] && (bits_[index / 64] >> index % 64 & 1);
  }

  // Calls `visit` with the first slot of each card within `memory` whose flag is raised.
  template <class Visit>
  void for_each_card(Span memory, Visit visit) const {
    uint8_t* card = &cards_[reservation_.index_of(memory.top) / card_slots];
    uint8_t* end = &cards_[divide_up(reservation_.index_of(memory.end), card_slots)];
    for (; (card = static_cast<uint8_t*>(std::memchr(card, 1, end - card))); ++card)
      visit(reservation_.base() + (card - cards_.data()) * card_slots);
  }

  // The same, and lowers those flags.
  template <class Visit>
  void take_cards(Span memory, Visit visit) {
    for_each_card(memory, [&](jd_value* card) {
      cards_[reservation_.index_of(card) / card_slots] = 0;
      visit(card);
    });
  }

  // A bit for each of the card's slots.
  std::span<const uint64_t> bits_of(const jd_value* card) const {
    return {&bits_[reservation_.index_of(card) / 64], card_slots / 64};
  }

  void prefetch_card(const jd_value* card) const {
    for (size_t word = 0; word < card_slots / 64; word += line_words)
      __builtin_prefetch(&bits_[reservation_.index_of(card) / 64 + word]);
  }

  // Removes a card's slots and calls `visit` for each, last first. Workers may be adding to the card
  // meanwhile.
  template <class Visit>
  void take_slots(jd_value* card, Visit visit) {
    uint64_t* words = &bits_[reservation_.index_of(card) / 64];
    for (size_t word = card_slots / 64; word-- > 0;) {
      if (!load_relaxed(words[word])) continue;
      for (uint64_t bits = std::atomic_ref(words[word]).exchange(0, std::memory_order_acquire); bits;) {
        const unsigned bit = std::bit_width(bits) - 1;
        bits ^= uint64_t{1} << bit;
        visit(card + word * 64 + bit);
      }
    }
  }

  void clear_card(const jd_value* card) {
    std::memset(&bits_[reservation_.index_of(card) / 64], 0, card_slots / 8);
  }

  // Returns the memory of the bits for `memory`, in which no object lies.
  void release(Span memory) {
    const size_t first = divide_up(reservation_.index_of(memory.top), 64),
                 end = reservation_.index_of(memory.end) / 64;
    release_pages(&bits_[first], saturating_minus(end, first) * sizeof(uint64_t));
  }

 private:
  const Reservation& reservation_;
  Table<uint64_t> bits_;
  Table<uint8_t> cards_;
};

}  // namespace jackdaw
