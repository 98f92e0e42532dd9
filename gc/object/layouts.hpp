// How many of the first slots of each type hold raw words, which no tracer may take for references.
//
// Only a type from JD_FIRST_LAYOUT_TYPE on can have any. So one bit of a header rules them out, and a program
// that defines no layout never reads this table. An entry is set before its type is handed out.
#pragma once

#include <array>

#include "gc/object/object.hpp"
#include "gc/os/atomic.hpp"

namespace jackdaw {

class Layouts {
 public:
  static constexpr size_t most_raw_slots = UINT8_MAX;
  static constexpr Word header_bit = Word{JD_FIRST_LAYOUT_TYPE} << JD_HEADER_TYPE_SHIFT;

  void define(jd_type type, size_t raw_slots) {
    store_relaxed(raw_slots_[type - JD_FIRST_LAYOUT_TYPE], raw_slots);
    store_release(defined_, type - JD_FIRST_LAYOUT_TYPE + 1);
  }

  // For an object with this header and so many slots.
  size_t raw_slots(Word header, size_t slots) const {
    if (!(header & header_bit)) return 0;
    return std::min<size_t>(load_relaxed(raw_slots_[jd_header_type(header) - JD_FIRST_LAYOUT_TYPE]), slots);
  }

  // The slots that may hold references.
  Slots traced_slots(Word* object, Word header) const {
    const Slots all(object + 1, jd_header_slots(object, header));
    return all.subspan(raw_slots(header, all.size()));
  }

  // From the first layout type to the last that has been defined. These entries no longer change.
  std::span<const uint8_t> table() const { return std::span(raw_slots_).first(load_acquire(defined_)); }

 private:
  std::array<uint8_t, JD_MAX_TYPE + 1 - JD_FIRST_LAYOUT_TYPE> raw_slots_{};
  size_t defined_ = 0;
};

}  // namespace jackdaw
