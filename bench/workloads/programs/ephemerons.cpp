// ephemerons: a chain in which each value holds the next key. All survive while the first key does, and none
// after that.

#include "bench/workloads/programs/programs.h"
#include "bench/workloads/programs/runner.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kLength = 500'000;
constexpr int kRounds = 4;

int count_survivors(mutator* m, const ref& table, int length) {
  jd_collect(m, JD_FULL);
  int alive = 0;
  for (int i = 0; i < length; ++i) alive += jd_ephemeron_get(jd_deref(load(table, i)), nullptr, nullptr);
  return alive;
}

// The table lists the chain from its end, the worst order for a collector that iterates to a fixed point.
bool build_and_break_chain(mutator* m, int length) {
  Roots<3> roots(m);
  auto& [table, key, value] = static_cast<std::array<ref, 3>&>(roots);
  table = allocate(m, length, 0);
  for (int i = 0; i < length; ++i) {
    value = allocate(m, 1, 0);
    fill(value, 0, key);
    key = allocate(m, 0, sizeof(int64_t));
    const jd_object* ephemeron = jd_ephemeron(m, key, value);
    if (!ephemeron) memory_exhausted();
    store(m, table, i, jd_ref(ephemeron));
  }
  value = 0;
  if (count_survivors(m, table, length) != length) return false;
  key = 0;
  return count_survivors(m, table, length) == 0;
}

}  // namespace
}  // namespace jackdaw::bench

bool run_ephemerons(mutator* m, int shrink) {
  using namespace jackdaw::bench;
  for (int round = 0; round < kRounds; ++round)
    if (!build_and_break_chain(m, kLength >> shrink)) return false;
  return true;
}
