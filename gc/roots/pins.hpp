// The objects that jd_pin holds, with how often. Young ones are listed too, so that the others cost a minor
// collection nothing; any collection makes them all old. The caller holds the heap's lock.
#pragma once

#include "gc/roots/address_map.hpp"
#include "gc/roots/root_copy.hpp"
#include "gc/space/space.hpp"

namespace jackdaw {

class Pins {
 public:
  explicit Pins(Space& space)
      : reservation_(space.reservation),
        candidates_(space.candidates),
        account_(space.list_bytes),
        counts_(account_) {}

  // Returns the new count. That is negative while an unpin has come before the pin in another mutator's
  // buffer.
  ptrdiff_t add(Word* object, ptrdiff_t pins);
  bool holds(const Word* object) { return counts_.find(object); }

  [[noreturn]] static void report_unpinned(const Word* object);

  // In a pause: aborts if a count is negative.
  void check_counts() const;

  // How many entries a minor collection would read.
  size_t recent_count() const { return list_overflowed_ ? counts_.size() : recent_.size(); }

  // References to those that a collection of this kind could otherwise move or free; for a minor one, in
  // address order.
  void gather(jd_collection kind, Vector<jd_value>& references);
  void after_collection();

  // For a snapshot. copy_some says whether all have been copied. Each pause calls it before after_collection.
  void begin_copying();
  bool copy_some(RootCopy& copy);
  void end_copying() { is_copying_ = false; }

 private:
  void for_each_in(size_t part, FunctionRef<void(const Word*, int64_t)> visit) const;

  const Reservation& reservation_;
  Candidates& candidates_;
  ListAccount& account_;
  AddressMap counts_;
  ptrdiff_t owed_ = 0;  // the counts that are negative

  // Pinned since the last pause, while young or while a snapshot is copied. Some may be there twice, or
  // unpinned again.
  Vector<const Word*> recent_;
  bool list_overflowed_ = false, is_copying_ = false;
  size_t copied_parts_ = 0;
};

}  // namespace jackdaw
