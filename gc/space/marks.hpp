// The marks of a full collection or a cycle: a byte for each 16 bytes of heap, all zero between collections.
//
// No two objects start in the same 16 bytes, so a worker marks with a plain store. Two workers may then both
// scan an object, which is why live data is counted from the finished marks. A mark holds enough to plan
// without reading most objects; mark_format.hpp has its layout.
#pragma once

#include <bit>
#include <cstring>

#include "gc/object/mark_format.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

// The length of the small object that a mark stands for.
inline size_t marked_words(Mark mark, const Word* object) {
  const size_t words = mark_words_field(mark);
  return words ? words : small_object_words(header_of(object));
}

class Marks {
 public:
  static constexpr size_t per_region = region_words / 2;

  explicit Marks(const Reservation& reservation)
      : reservation_(reservation),
        table_(reservation, per_region, SideTable::Covers::everything, Pages::huge) {}

  const SideTable& table() const { return table_; }
  Mark* data() const { return table_.as<Mark>(); }
  Mark* of_region(RegionIndex region) const { return data() + region * per_region; }
  Mark& of(const Word* object) const { return data()[reservation_.index_of(object) / 2]; }

  bool is_clear(RegionIndex region) const {
    for (const Mark* line = of_region(region); line != of_region(region + 1); line += 256) {
      Mark any = 0;
      for (const Mark mark : std::span(line, 256)) any |= mark;
      if (any) return false;
    }
    return true;
  }

  // Requests the headers of the objects whose marks do not hold their lengths.
  void prefetch_long_objects(RegionIndex region) const {
    Mark any = 0;
    for (const Mark mark : std::span(of_region(region), per_region))
      any |= mark_words_field(mark) == 0 ? mark : 0;
    if (!any) return;
    for_each_mark(region, [&](size_t word, Mark mark) {
      if (mark_words_field(mark) == 0) __builtin_prefetch(reservation_.region(region).top + word, 0, 2);
    });
  }

  void clear(RegionIndex region) const { std::memset(of_region(region), 0, per_region); }

  // Marks a hole as if it were full of the smallest objects, so that whatever starts in it has a mark and all
  // of it counts as alive. The 16 bytes at either end may also hold a word of a neighbour. Tiling again what
  // is left of a hole uncovers nothing.
  void tile(Span hole) const {
    const size_t first = reservation_.index_of(hole.top), end = first + hole.words();
    const size_t last = std::max(first, round_down(end - 2, 2));
    const auto cover = [&](size_t word, size_t words) {
      Mark& mark = data()[word / 2];
      const size_t start = mark ? round_down(word, 2) + std::min(mark_half(mark), word % 2) : word;
      const size_t covered = mark ? round_down(word, 2) + mark_half(mark) + mark_words_field(mark) : 0;
      store_relaxed(mark, make_mark(start, std::max(covered, word + words) - start));
    };
    if (first < last) cover(first, 2 - first % 2);
    for (size_t word = round_down(first, 2) + 2; word < last; word += 2)
      store_relaxed(data()[word / 2], make_mark(0, 2));
    cover(last, end - last);
  }

  // Calls `visit(word, mark)` for each mark of a region in address order, with the object's offset in the
  // region.
  template <class Visit>
  [[gnu::always_inline]] void for_each_mark(RegionIndex region, Visit visit) const {
    const Mark* marks = of_region(region);
    for (size_t first = 0; first < per_region; first += 64)
      for (uint64_t found = marked_among<64>(marks + first); found; found &= found - 1) {
        const size_t index = first + std::countr_zero(found);
        visit(index * 2 + mark_half(marks[index]), marks[index]);
      }
  }

  template <class Visit>
  [[gnu::always_inline]] void for_each_object(RegionIndex region, Visit visit) const {
    Word* start = reservation_.region(region).top;
    for_each_mark(region, [&](size_t word, Mark) { visit(start + word); });
  }

  // Calls `visit` for each run of words in a region that no mark covers.
  template <class Visit>
  void for_each_gap(RegionIndex region, Visit visit) const {
    Span rest = reservation_.region(region);
    Word* start = rest.top;
    for_each_mark(region, [&](size_t word, Mark mark) __attribute__((always_inline)) {
      Word* object = start + word;
      if (object > rest.top) visit(Span{rest.top, object});
      rest.top = std::max(rest.top, object + marked_words(mark, object));
    });
    if (rest.words() != 0) visit(rest);
  }

  // Where the last marked object ends that starts from `first` to `last`, in one region. Null if there is
  // none.
  const Word* end_of_last(const Word* first, const Word* last) const {
    for (const Mark* mark = &of(last) + 1; mark-- != &of(first);) {
      const Word* object = reservation_.base() + 2 * (mark - data()) + mark_half(*mark);
      if (*mark && object <= last) return object + marked_words(*mark, object);
    }
    return nullptr;
  }

  // A bit for each of `count` marks that is set. The multiplication gathers the top bit of each of eight
  // bytes.
  template <unsigned count>
  static uint64_t marked_among(const Mark* marks) {
    uint64_t found = 0;
    for (unsigned i = 0; i < count; i += 8) {
      uint64_t eight = 0;
      std::memcpy(&eight, marks + i, 8);
      found |= (eight & 0x8080808080808080) * 0x0002040810204081 >> 56 << i;
    }
    return found;
  }

 private:
  const Reservation& reservation_;
  SideTable table_;
};

}  // namespace jackdaw
