// Objects listed in order of use, through two slots of each. The ring's own entry stands between the oldest
// and the newest.
#pragma once

#include "bench/workloads/memory/memory.h"

namespace jackdaw::bench {

template <size_t kNewer, size_t kOlder>
struct Ring {
  static void link(mutator* m, ref newer, ref older) {
    store(m, newer, kOlder, older);
    store(m, older, kNewer, newer);
  }
  static void unlink(mutator* m, ref entry) { link(m, load(entry, kNewer), load(entry, kOlder)); }
  static void make_newest(mutator* m, ref ring, ref entry) {
    link(m, entry, load(ring, kOlder));
    link(m, ring, entry);
  }
};

}  // namespace jackdaw::bench
