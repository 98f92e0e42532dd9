#include "gc/space/region_pool.hpp"

#include <algorithm>

#include "gc/base/error.hpp"
#include "gc/os/atomic.hpp"
#include "gc/os/topology.hpp"

namespace jackdaw {

RegionPool::RegionPool(const Reservation& reservation, Reuse reuse)
    : reservation_(reservation), reuse_(reuse), regions_(reservation.region_count()), warm_(1) {}

void RegionPool::set_kind(RegionIndex region, RegionKind kind) {
  regions_[region].kind = kind;
  const bool young = kind == RegionKind::eden || kind == RegionKind::survivor;
  reservation_.generations()[region] = young ? Generation::young : Generation::old;
}

void RegionPool::make_warm(RegionIndex region, unsigned node) {
  if (node >= warm_.size()) warm_.resize(node + 1);
  regions_[region].node = node;
  warm_[node].insert(region);
  ++warm_count_;
}

IndexSet& RegionPool::nearest_warm(unsigned node) {
  if (node < warm_.size() && !warm_[node].empty()) return warm_[node];
  return *std::ranges::max_element(warm_, {}, &IndexSet::size);
}

RegionIndex RegionPool::take(RegionKind kind, unsigned node) {
  if (warm_count_ == 0 && warm_group(node).words() == 0) fatal("internal error: no free region");
  IndexSet& warm = nearest_warm(node);
  size_t region = reuse_ == Reuse::poisoned ? warm.first_from(last_taken_ + 1) : IndexSet::none;
  if (region == IndexSet::none) region = warm.first();
  warm.erase(region);
  --warm_count_;
  ++used_;
  set_kind(region, kind);
  return last_taken_ = region;
}

void RegionPool::give_back(RegionIndex region) {
  if (reuse_ == Reuse::poisoned) std::fill_n(reservation_.region(region).top, region_words, poison);
  set_kind(region, RegionKind::free);
  make_warm(region, regions_[region].node);
  --used_;
}

Span RegionPool::warm_group(unsigned node) {
  if (cold_.empty() && extent_ == reservation_.region_count()) return {};
  const RegionIndex first = cold_.empty() ? extent_ : cold_.first() / group_regions * group_regions;
  const RegionIndex end = std::min<size_t>(first + group_regions, reservation_.region_count());
  for (RegionIndex region = first; region < end; ++region) {
    if (region < extent_ && !cold_.contains(region)) continue;
    if (region < extent_) cold_.erase(region);
    make_warm(region, node);
  }
  extent_ = std::max(extent_, end);
  return {reservation_.region(first).top, reservation_.region(end).top};
}

void RegionPool::commit_start(size_t bytes, const std::vector<unsigned>& nodes) {
  for (size_t part = 0; part < nodes.size(); ++part) {
    Word* start = reservation_.region(extent_).top;
    size_t part_bytes = 0;
    while (extent_ * region_bytes < bytes * (part + 1) / nodes.size())
      part_bytes += warm_group(nodes[part]).words() * word_bytes;
    if (nodes.size() > 1) prefer_node(start, part_bytes, nodes[part]);
    commit_pages(start, part_bytes);
  }
}

void RegionPool::release(size_t keep, Groups groups, const std::function<void(Span)>& released) {
  for (const RegionIndex unit : {group_regions, RegionIndex{1}}) {
    if (unit == 1 && groups == Groups::keep_whole) return;
    for (RegionIndex end = extent_ / unit * unit; end > 0 && warm_count_ >= keep + unit; end -= unit) {
      size_t warm = 0, cold = 0;
      for (RegionIndex region = end - unit; region < end; ++region) {
        warm += is_warm(region);
        cold += cold_.contains(region);
      }
      if (warm == 0 || warm + cold < unit) continue;
      for (RegionIndex region = end - unit; region < end; ++region) {
        if (!is_warm(region)) continue;
        warm_[regions_[region].node].erase(region);
        cold_.insert(region);
      }
      warm_count_ -= warm;
      const Span run{reservation_.region(end - unit).top, reservation_.region(end).top};
      release_pages(run.top, run.words() * word_bytes);
      released(run);
    }
  }
}

}  // namespace jackdaw
