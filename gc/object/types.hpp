// The numbers and names of a heap's types. It has a lock of its own, so that a heap walk may ask for names.
//
// Plain types count up from JD_FIRST_TYPE. Those with a layout count up from JD_FIRST_LAYOUT_TYPE, and plain
// ones join them when they get that far. The heap's own types count down from JD_MAX_TYPE as they are needed.
#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "gc/object/layouts.hpp"

namespace jackdaw {

class Types {
 public:
  enum Own { weak_array, suspended_roots };

  // Each gives JD_NO_TYPE if all are taken.
  jd_type define(const char* name);
  jd_type define_layout(const char* name, size_t raw_slots, Layouts& layouts);
  jd_type own(Own which);

  // The first such object may have come through a relaxed load, which does not order that of `own_`.
  bool is(Own which, const Word* object) const {
    const jd_type type = jd_header_type(load_acquire(*object));
    return type != JD_NO_TYPE && type == load_relaxed(own_[which]);
  }

  const char* name(jd_type type);
  const char* name_or_default(jd_type type) {
    const char* found = name(type);
    return found ? found : "untyped";
  }

  std::mutex lock;

 private:
  bool are_all_taken() const { return JD_FIRST_LAYOUT_TYPE + high_names_.size() == lowest_own_; }
  jd_type define_high(const char* name);

  std::deque<std::string> low_names_{"", "ephemeron"}, high_names_;
  std::array<jd_type, 2> own_{};
  jd_type lowest_own_ = JD_MAX_TYPE + 1;
};

}  // namespace jackdaw
