#include "gc/object/types.hpp"

namespace jackdaw {

jd_type Types::define_high(const char* name) {
  if (are_all_taken()) return JD_NO_TYPE;
  high_names_.emplace_back(name);
  return JD_FIRST_LAYOUT_TYPE + high_names_.size() - 1;
}

jd_type Types::define(const char* name) {
  const std::lock_guard guard(lock);
  if (low_names_.size() == JD_FIRST_LAYOUT_TYPE) return define_high(name);
  low_names_.emplace_back(name);
  return low_names_.size() - 1;
}

jd_type Types::define_layout(const char* name, size_t raw_slots, Layouts& layouts) {
  const std::lock_guard guard(lock);
  const jd_type type = define_high(name);
  if (type != JD_NO_TYPE) layouts.define(type, raw_slots);
  return type;
}

jd_type Types::own(Own which) {
  if (const jd_type type = load_relaxed(own_[which])) return type;
  const std::lock_guard guard(lock);
  if (own_[which] == JD_NO_TYPE && !are_all_taken()) store_relaxed(own_[which], --lowest_own_);
  return own_[which];
}

const char* Types::name(jd_type type) {
  if (type == JD_NO_TYPE) return nullptr;
  const std::lock_guard guard(lock);
  if (type == own_[weak_array]) return "weak array";
  if (type == own_[suspended_roots]) return "suspended roots";
  if (type < low_names_.size()) return low_names_[type].c_str();
  const size_t high = type - JD_FIRST_LAYOUT_TYPE;
  return type >= JD_FIRST_LAYOUT_TYPE && high < high_names_.size() ? high_names_[high].c_str() : nullptr;
}

}  // namespace jackdaw
