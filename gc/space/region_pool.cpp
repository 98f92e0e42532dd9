#include "gc/space/region_pool.hpp"

#include <algorithm>
#include <new>

#include "gc/base/error.hpp"
#include "gc/os/topology.hpp"

namespace jackdaw {

RegionPool::RegionPool(Reservation& reservation, Reuse reuse)
    : reservation_(reservation),
      reuse_(reuse),
      kinds_(reservation.region_count()),
      nodes_(reservation.region_count()),
      cold_(reservation.region_count()) {
  warm_.emplace_back(reservation.region_count());
}

void RegionPool::set_kind(RegionIndex region, RegionKind kind) {
  kinds_[region] = kind;
  const bool young = kind == RegionKind::eden || kind == RegionKind::survivor;
  reservation_.set_generation(region, young ? Generation::young : Generation::old);
}

void RegionPool::make_warm(RegionIndex region, unsigned node) {
  try {
    while (node >= warm_.size()) warm_.emplace_back(reservation_.region_count());
  } catch (const std::bad_alloc&) {
    node = 0;
  }
  nodes_[region] = node;
  warm_[node].insert(region);
  ++warm_count_;
}

IndexSet& RegionPool::nearest_warm(unsigned node) {
  if (node < warm_.size() && !warm_[node].empty()) return warm_[node];
  return *std::ranges::max_element(warm_, {}, &IndexSet::size);
}

bool RegionPool::can_take(size_t count) {
  const size_t end = used_ + count;  // those below the extent are open already
  return end <= extent_ ||
         (end <= reservation_.region_count() && reservation_.open_through(reservation_.region(end - 1).top));
}

RegionIndex RegionPool::take(RegionKind kind, unsigned node) {
  check(warm_count_ != 0 || warm_group(node).words() != 0, "a region is taken only if one is free");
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
  check(kind(region) != RegionKind::free, "no region is freed twice");
  if (reuse_ == Reuse::poisoned) std::fill_n(reservation_.region(region).top, region_words, poison);
  set_kind(region, RegionKind::free);
  make_warm(region, nodes_[region]);
  --used_;
}

Span RegionPool::warm_group(unsigned node) {
  if (cold_.empty() && (extent_ == reservation_.region_count() ||
                        !reservation_.open_through(reservation_.region(extent_).top)))
    return {};
  const RegionIndex first = cold_.empty() ? extent_ : round_down(cold_.first(), group_regions);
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
  if (!can_take(divide_up(bytes, region_bytes))) throw std::bad_alloc();
  for (size_t part = 0; part < nodes.size(); ++part) {
    Word* start = reservation_.region(extent_).top;
    size_t part_bytes = 0;
    while (extent_ * region_bytes < bytes * (part + 1) / nodes.size())
      part_bytes += warm_group(nodes[part]).words() * word_bytes;
    if (nodes.size() > 1) prefer_node(start, part_bytes, nodes[part]);
    commit_pages(start, part_bytes);
  }
}

bool RegionPool::can_release(RegionIndex region, Groups groups) const {
  if (!is_warm(region)) return false;
  const RegionIndex first = round_down(region, group_regions);
  const std::span group = kinds().subspan(first, std::min(group_regions, extent_ - first));
  return groups == Groups::split || std::ranges::count(group, RegionKind::free) == std::ssize(group);
}

// The search goes on where the last one ended, so that a long release reads the table once.
Span RegionPool::take_to_release(size_t most, Groups groups) {
  for (RegionIndex end : {last_released_, extent_}) {
    while (end > 0 && !can_release(end - 1, groups)) --end;
    RegionIndex first = end;
    while (first > 0 && end - first < most && can_release(first - 1, groups)) --first;
    if (groups == Groups::keep_whole && round_up(first, group_regions) < end)
      first = round_up(first, group_regions);
    if (first == end) continue;
    for (RegionIndex region = first; region < end; ++region) warm_[nodes_[region]].erase(region);
    warm_count_ -= end - first;
    used_ += end - first;
    last_released_ = first;
    return {reservation_.region(first).top, reservation_.region(end).top};
  }
  return {};
}

void RegionPool::released(Span run) {
  for (const Word* region = run.top; region < run.end; region += region_words, --used_)
    cold_.insert(reservation_.region_of(region));
}

}  // namespace jackdaw
