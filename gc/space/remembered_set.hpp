// The old slots that may hold a young reference: a bit for each slot, and a byte for each card of 4,096 slots
// that says which of its eight cache lines of bits are in use.
//
// The set is exact, has no duplicates, comes out in address order and cannot overflow. Any thread may add to
// it; only a pause removes, but for the slots of an object that is freed. The byte is written before the bit,
// and a slot is added or in its mutator's buffer before it is written, so that a child forked at any moment
// can make the set sound.
#pragma once

#include <bit>
#include <cstring>

#include "gc/base/bits.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

class RememberedSet {
 public:
  static constexpr size_t card_slots = 4096, line_slots = card_slots / 8;

  struct Card {
    jd_value* first;
    uint8_t lines = 0xff;
  };

  explicit RememberedSet(const Reservation& reservation)
      : reservation_(reservation),
        table_(reservation, region_words / 8, SideTable::Covers::everything, Pages::small),
        bits_(table_.as<uint64_t>()),
        cards_(reservation.words() / card_slots) {}

  // For jd_mutator::remembered.
  uintptr_t biased_bits() const {
    return reinterpret_cast<uintptr_t>(bits_) - reinterpret_cast<uintptr_t>(reservation_.base()) / 64;
  }

  // Adds the slots `first + i` for each bit i of `slots`. `first` is a multiple of 64 slots into the heap.
  void add_among_64(const jd_value* first, uint64_t slots) {
    const size_t index = reservation_.index_of(first);
    raise(index / card_slots, 1 << index / line_slots % 8);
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

  // It leaves their cards in use.
  void remove(Slots slots) {
    for (size_t index = reservation_.index_of(slots.data()), end = index + slots.size(); index < end;) {
      const size_t count = std::min(end, round_down(index, card_slots) + card_slots) - index;
      if (load_relaxed(cards_[index / card_slots]))
        for_each_bit_mask(index, count, [&](size_t word, uint64_t mask) {
          if (load_relaxed(bits_[word]) & mask)
            std::atomic_ref(bits_[word]).fetch_and(~mask, std::memory_order_relaxed);
        });
      index += count;
    }
  }

  bool contains(const jd_value* slot) const {
    const size_t index = reservation_.index_of(slot);
    return (cards_[index / card_slots] >> index / line_slots % 8 & 1) &&
           (bits_[index / 64] >> index % 64 & 1);
  }

  // Calls `visit` with each card in use within `memory`, which starts at a region, until it returns false.
  // Returns the memory that is left.
  template <class Visit>
  Span for_each_card_while(Span memory, Visit visit) const {
    const size_t end = divide_up(reservation_.index_of(memory.end), card_slots);
    for (size_t card = reservation_.index_of(memory.top) / card_slots; card < end; ++card) {
      while (card % 64 == 0 && card + 64 < end && all_zero(&cards_[card])) card += 64;
      Word* first = reservation_.base() + card * card_slots;
      if (cards_[card] && !visit(Card{first, cards_[card]})) return {first, memory.end};
    }
    return {};
  }

  template <class Visit>
  void for_each_card(Span memory, Visit visit) const {
    for_each_card_while(memory, [&](Card card) { return visit(card), true; });
  }

  // A card that has been taken is no longer found, but keeps its bits.
  void take_card(Card card) { cards_[reservation_.index_of(card.first) / card_slots] = 0; }
  void put_back(Card card) { raise(reservation_.index_of(card.first) / card_slots, card.lines); }

  // A bit for each of the card's slots.
  std::span<const uint64_t> bits_of(const jd_value* card) const {
    return {&bits_[reservation_.index_of(card) / 64], card_slots / 64};
  }

  template <class Visit>
  void for_each_slot(Card card, Visit visit) const {
    for (jd_value* first = card.first; uint64_t bits : bits_of(card.first)) {
      for (; bits; bits &= bits - 1) visit(first + std::countr_zero(bits));
      first += 64;
    }
  }

  void prefetch(Card card) const {
    for_each_line(card, [](const uint64_t* line, jd_value*) { __builtin_prefetch(line, 1); });
  }

  // Removes a card's slots and calls `visit` for each, last first. Workers may be adding to the card
  // meanwhile.
  template <class Visit>
  void take_slots(Card card, Visit visit) {
    for_each_line(card, [&](uint64_t* line, jd_value* first) {
      for (size_t word = line_words; word-- > 0;) {
        if (!load_relaxed(line[word])) continue;
        for (uint64_t bits = std::atomic_ref(line[word]).exchange(0, std::memory_order_acquire); bits;) {
          const unsigned bit = std::bit_width(bits) - 1;
          bits ^= uint64_t{1} << bit;
          visit(first + word * 64 + bit);
        }
      }
    });
  }

  void clear(Card card) {
    for_each_line(card, [](uint64_t* line, jd_value*) { std::fill_n(line, line_words, 0); });
  }

  // Removes all within `memory`, or `cards` cards of it. Returns the memory that is left.
  Span clear(Span memory, size_t cards = SIZE_MAX) {
    return for_each_card_while(memory, [&](Card card) {
      if (cards-- == 0) return false;
      take_card(card);
      clear(card);
      return true;
    });
  }

  void commit(Span memory) const { table_.commit(memory); }

  // Returns the memory of the bits for `memory`, in which no object lies.
  void release(Span memory) const { table_.release(memory); }

 private:
  static bool all_zero(const uint8_t* bytes) {
    uint64_t words[8], any = 0;
    std::memcpy(words, bytes, sizeof words);
    for (const uint64_t word : words) any |= word;
    return any == 0;
  }

  void raise(size_t card, uint8_t lines) {
    if (lines & ~load_relaxed(cards_[card]))
      std::atomic_ref(cards_[card]).fetch_or(lines, std::memory_order_relaxed);
  }

  // Calls `visit(bits, first slot)`, for the last line first.
  template <class Visit>
  void for_each_line(Card card, Visit visit) const {
    for (unsigned lines = card.lines; lines;) {
      const unsigned line = std::bit_width(lines) - 1;
      lines ^= 1U << line;
      jd_value* first = card.first + line * line_slots;
      visit(&bits_[reservation_.index_of(first) / 64], first);
    }
  }

  const Reservation& reservation_;
  SideTable table_;
  uint64_t* bits_;
  Table<uint8_t> cards_;
};

}  // namespace jackdaw
