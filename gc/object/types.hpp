// The names of a heap's types. It has a lock of its own, so that a heap walk may ask for names.
#pragma once

#include <jackdaw/jackdaw.h>

#include <deque>
#include <mutex>
#include <string>

namespace jackdaw {

class Types {
 public:
  // JD_NO_TYPE if all are taken.
  jd_type define(const char* name) {
    const std::lock_guard guard(lock);
    if (names_.size() > JD_MAX_TYPE) return JD_NO_TYPE;
    names_.emplace_back(name);
    return names_.size() - 1;
  }

  const char* name(jd_type type) {
    const std::lock_guard guard(lock);
    return type != JD_NO_TYPE && type < names_.size() ? names_[type].c_str() : nullptr;
  }

  const char* name_or_default(jd_type type) {
    const char* found = name(type);
    return found ? found : "untyped";
  }

  std::mutex lock;

 private:
  std::deque<std::string> names_{"", "ephemeron"};
};

}  // namespace jackdaw
