// The values of the roots, as a cycle's snapshot.
//
// Roots that are very many are copied over several pauses, and what they have lost since is not taken out
// again. That keeps some garbage for one more cycle, and is safe: each value was an old object when it was
// copied, and none of those moves or is freed before this cycle's sweep. A young value is left out: its root
// is read again in each pause while it is young, and the snapshot scans whatever is young still.
#pragma once

#include "gc/space/reservation.hpp"
#include "gc/space/word_list.hpp"

namespace jackdaw {

class RootCopy {
 public:
  RootCopy(const Reservation& reservation, ListAccount& account)
      : values(account), reservation_(reservation) {}

  WordList values;

  // How many more roots this pause should read.
  size_t budget = 0;
  void spend(size_t roots) { budget = saturating_minus(budget, roots); }

  // These throw std::bad_alloc.
  void add(std::span<const jd_value> roots) {
    for (const jd_value value : roots)
      if (is_old(value) && value != std::exchange(last_, value)) values.push_back(value);
    spend(roots.size());
  }
  void add(const Word* object) {
    const jd_value value = reservation_.reference_to(object);
    add({&value, 1});
  }

  // As many as the budget allows. Returns that number.
  size_t add_some(std::span<const jd_value> roots) {
    const size_t count = std::min(roots.size(), budget);
    add(roots.first(count));
    return count;
  }

  void forget_last_value() { last_ = 0; }

 private:
  bool is_old(jd_value value) const {
    return reservation_.object_of(value) && !reservation_.refers_to_young(value);
  }

  const Reservation& reservation_;
  jd_value last_ = 0;  // a deep stack often repeats one
};

}  // namespace jackdaw
