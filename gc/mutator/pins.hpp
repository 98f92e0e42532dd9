// The objects that jd_pin holds, with how often. Young ones are kept apart, so that old ones cost a minor
// collection nothing; any collection makes them all old. The caller holds the heap's lock.
#pragma once

#include <unordered_map>
#include <vector>

#include "gc/object.hpp"

namespace jackdaw {

class Pins {
 public:
  void pin(Word* object) { ++table_for(object)[object]; }

  // False if the object is not pinned.
  bool unpin(Word* object) {
    Counts& table = table_for(object);
    const auto entry = table.find(object);
    if (entry == table.end()) return false;
    if (--entry->second == 0) table.erase(entry);
    return true;
  }

  // Those that a collection of this kind could otherwise move or free.
  std::vector<Word*> objects(jd_collection kind) const {
    std::vector<Word*> found;
    for (const auto& entry : young_) found.push_back(entry.first);
    if (kind == JD_FULL)
      for (const auto& entry : old_) found.push_back(entry.first);
    return found;
  }

  void after_collection() { old_.merge(young_); }

 private:
  using Counts = std::unordered_map<Word*, size_t>;

  Counts& table_for(const Word* object) { return is_young(object) ? young_ : old_; }

  Counts young_, old_;
};

}  // namespace jackdaw
