// The marks of a full collection: a byte for each 16 bytes of heap, all zero between collections.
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

class Marks {
 public:
  static constexpr size_t per_region = region_words / 2;

  explicit Marks(const Reservation& reservation)
      : reservation_(reservation), marks_(reservation.words() / 2, Pages::huge) {}

  Mark* data() const { return marks_.data(); }
  Mark* of_region(RegionIndex region) const { return data() + region * per_region; }
  Mark& of(const Word* object) const { return marks_[reservation_.index_of(object) / 2]; }

  void clear(RegionIndex region) const { std::memset(of_region(region), 0, per_region); }
  void release(RegionIndex first) { marks_.release(first * per_region); }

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

  // Calls `visit` for what lies between the marked objects of a region, which may be nothing.
  template <class Visit>
  void for_each_gap(RegionIndex region, Visit visit) const {
    Span rest = reservation_.region(region);
    for_each_object(region, [&](Word* object) {
      visit(Span{rest.top, object});
      rest.top = object + small_object_words(*object);
    });
    visit(rest);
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
  Table<Mark> marks_;
};

}  // namespace jackdaw
