#include "gc/heap/warmer.hpp"

#include <algorithm>

namespace jackdaw {

Warmer::Warmer(Context& context, const Policy& policy, const FullCollector& full)
    : space_(context.space), pool_(context.scheduler.pool), policy_(policy), full_(full) {
  pool_.set_errand([this] { return commit_next(); });
  full_.commit_tables(0, space_.regions.extent());
}

bool Warmer::commit_next() {
  uint64_t first = 0;
  if (groups_.take({&first, 1}) == 0) return groups_.size() != 0;
  commit_pages(space_.reservation.region(first).top, huge_page_bytes);
  full_.commit_tables(first, std::min<size_t>(first + group_regions, space_.reservation.region_count()));
  return true;
}

Warmer::Chores Warmer::queue_ahead() {
  const bool helped = pool_.size() > 1 && space_.committed_bytes() >= tuning::helper_heap_bytes;
  if (helped) pool_.start_threads();

  const size_t needed = policy_.regions_to_warm(0);
  const size_t wanted = helped ? std::min(policy_.regions_to_warm(policy_.nursery_left()),
                                          needed + tuning::warm_ahead_bytes / region_bytes)
                               : needed;
  const size_t queued_before = groups_.size();
  while (groups_.size() < groups_.capacity()) {
    const Span group = space_.warm_up(wanted);
    if (!group.top) break;
    const uint64_t first = space_.reservation.region_of(group.top);
    groups_.push({&first, 1});
  }
  const size_t spare_groups = saturating_minus(space_.regions.warm_count(), needed) / group_regions;
  return {.wake_worker = helped && groups_.size() > queued_before, .commit = groups_.size() > spare_groups};
}

void Warmer::carry_out(Chores chores) {
  if (chores.wake_worker) pool_.start_errand();
  if (chores.commit) commit_next();
}

void Warmer::forget_queued() {
  for (uint64_t first = 0; groups_.size() != 0;) groups_.take({&first, 1});
}

}  // namespace jackdaw
