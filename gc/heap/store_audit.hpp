// `verify=on`: finds each slot that has changed without the barrier, whatever was stored.
//
// A pause ends by recording the slots of every reachable object. The barrier notes the slots that it is
// called for, and the next pause compares the others. An object that is made in between is not recorded, and
// so may be filled in directly. None that is recorded moves or is freed before then.
#pragma once

#include <vector>

#include "gc/object/types.hpp"
#include "gc/space/remembered_set.hpp"

namespace jackdaw {

class StoreAudit {
 public:
  explicit StoreAudit(const Reservation& reservation) : reservation_(reservation), noted_(reservation) {}

  // From any mutator, before it writes them.
  void note(Slots slots) {
    for (const jd_value& slot : slots) noted_.add(&slot);
  }

  // In a pause.
  void record(std::vector<Word*> objects);
  void check(Types& types);

 private:
  const Reservation& reservation_;
  RememberedSet noted_;
  std::vector<Word*> objects_;
  std::vector<jd_value> values_;
};

}  // namespace jackdaw
