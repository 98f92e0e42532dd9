// The objects that jd_pin holds, with how often. Young ones are kept apart, so that old ones cost a minor
// collection nothing; any collection makes them all old. The caller holds the heap's lock.
#pragma once

#include <unordered_map>
#include <vector>

#include "gc/base/error.hpp"
#include "gc/object/object.hpp"

namespace jackdaw {

class Pins {
 public:
  // Returns the new count. That is negative while an unpin has come before the pin in another mutator's
  // notes.
  ptrdiff_t add(Word* object, ptrdiff_t pins) {
    Counts& table = is_young(object) ? young_ : old_;
    const ptrdiff_t count = table[object] += pins;
    owed_ += (count < 0) - (count - pins < 0);
    if (count == 0) table.erase(object);
    return count;
  }

  [[noreturn]] static void report_unpinned(const Word* object) {
    fatal("jd_unpin: the object %p is not pinned", static_cast<const void*>(object));
  }

  // Those that a collection of this kind could otherwise move or free.
  std::vector<Word*> objects(jd_collection kind) const {
    std::vector<Word*> found;
    if (owed_ != 0) report_first_owed();
    for (const auto& entry : young_) found.push_back(entry.first);
    if (kind == JD_FULL)
      for (const auto& entry : old_) found.push_back(entry.first);
    return found;
  }

  void after_collection() { old_.merge(young_); }

 private:
  using Counts = std::unordered_map<Word*, ptrdiff_t>;

  void report_first_owed() const {
    for (const Counts* table : {&young_, &old_})
      for (const auto& [object, count] : *table)
        if (count < 0) report_unpinned(object);
  }

  Counts young_, old_;
  ptrdiff_t owed_ = 0;  // the counts that are negative
};

}  // namespace jackdaw
