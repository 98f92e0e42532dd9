// The C API for looking at every live object.
#include <algorithm>

#include "gc/api/entry.hpp"
#include "gc/heap/pause.hpp"

using namespace jackdaw;

void jd_walk(jd_mutator* mutator, jd_visitor visit, void* context) noexcept {
  MutatorState& state = enter(mutator, "jd_walk");
  const auto inspect = [&](std::span<const Slots>) {
    for_each_live_object(state.heap.space, [&](Word* object) { visit(as_object(object), context); });
  };
  or_zero([&] {
    walk(state, inspect);
    return true;
  });
}

size_t jd_census(jd_mutator* mutator, jd_census_row* rows, size_t capacity) noexcept {
  jd_heap& heap = enter(mutator, "jd_census").heap;
  return or_zero([&] {
    std::vector<jd_census_row> all(JD_MAX_TYPE + 1);
    for (jd_type type = 0; type < all.size(); ++type) all[type].type = type;
    const auto inspect = [&](std::span<const Slots>) { heap.full.take_census(all); };
    walk(MutatorState::of(mutator), inspect);
    std::erase_if(all, [](const jd_census_row& row) { return row.objects == 0; });
    std::ranges::stable_sort(all, std::greater(), &jd_census_row::bytes);
    for (jd_census_row& row : all) row.name = heap.types.name_or_default(row.type);
    std::copy_n(all.begin(), std::min(capacity, all.size()), rows);
    return all.size();
  });
}
