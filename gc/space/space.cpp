#include "gc/space/space.hpp"

#include <algorithm>

#include "gc/os/topology.hpp"

namespace jackdaw {

Space::Space(const Options& options, const Limits& limits)
    : reservation(options, options.max_heap *
                               (limits.address_bytes == Limits::none ? tuning::large_address_factor : 1)),
      regions(reservation, options.poisons() ? RegionPool::Reuse::poisoned : RegionPool::Reuse::at_once),
      large(reservation, options.poisons()),
      pinned(reservation, regions, options.poisons()),
      remembered(reservation),
      marks(reservation),
      max_bytes_(options.max_heap),
      min_bytes_(options.min_heap) {
  if (min_bytes_ != 0) regions.commit_start(min_bytes_, memory_nodes());
}

RegionIndex Space::take_region(RegionKind kind) {
  const RegionIndex region = regions.take(kind, current_node());
  if (kind == RegionKind::eden || kind == RegionKind::survivor) young_regions.push_back(region);
  stay_within_max();
  return region;
}

LargeSpace::Block Space::reserve_large(size_t words) {
  const auto block = large.reserve(words, [&](Span run) { remembered.release(run); });
  stay_within_max();
  return block;
}

void Space::add_old_gap(Span gap) {
  if (gap.words() * word_bytes >= tuning::min_gap_bytes) old_gaps.push_back(gap);
}

Span Space::warm_up(size_t count) {
  if (regions.warm_count() >= count || committed_bytes() + huge_page_bytes > max_bytes_) return {};
  return regions.warm_group(current_node());
}

void Space::release_large(size_t keep_bytes) {
  large.release(keep_bytes / word_bytes, [&](Span run) { remembered.release(run); });
}

void Space::release_regions(size_t keep_bytes, RegionPool::Groups groups) {
  regions.release(keep_bytes / region_bytes, groups, [&](Span run) { remembered.release(run); });
}

// Free memory of one kind makes way for memory in use of the other.
void Space::stay_within_max() {
  const auto excess = [&] { return saturating_minus(committed_bytes(), max_bytes_); };
  if (excess()) release_large(saturating_minus(large.warm_bytes(), excess()));
  if (excess())
    release_regions(
        saturating_minus(regions.warm_count() * region_bytes, round_up(excess(), huge_page_bytes)),
        RegionPool::Groups::split);
}

bool Space::release(size_t keep_region_bytes, size_t keep_large_bytes) {
  const size_t before = committed_bytes();
  const auto release_some = [&](size_t warm, size_t keep, auto release_to) {
    keep = std::max(keep, saturating_minus(min_bytes_, committed_bytes() - warm));
    if (warm > keep + keep / 4 + tuning::release_slack_bytes) release_to(keep);
  };
  release_some(large.warm_bytes(), keep_large_bytes, [&](size_t keep) { release_large(keep); });
  for (const auto groups : {RegionPool::Groups::keep_whole, RegionPool::Groups::split})
    release_some(regions.warm_count() * region_bytes, keep_region_bytes,
                 [&](size_t keep) { release_regions(round_up(keep, region_bytes), groups); });
  return committed_bytes() != before;
}

}  // namespace jackdaw
