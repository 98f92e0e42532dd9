// Filters a long list on the workers, and keeps its order.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "gc/scheduler/worker_pool.hpp"

namespace jackdaw {

// Erases the items for which `keep(item, aside)` is false. It may change the item, and append to `aside`.
// Returns all that was appended.
template <class Aside, class Item, class Keep>
std::vector<Aside> sift_aside(WorkerPool& pool, std::vector<Item>& items, Keep keep) {
  struct Part {
    std::span<Item> kept;
    std::vector<Aside> aside;
  };
  constexpr size_t part_items = tuning::items_per_helper / 2;
  std::vector<Part> parts((items.size() + part_items - 1) / part_items);
  pool.for_each(parts.size(), 2, [&](size_t index, unsigned) {
    const std::span all = std::span(items).subspan(index * part_items);
    std::vector<Aside> aside;
    size_t kept = 0;
    for (Item item : all.first(std::min(all.size(), part_items)))
      if (keep(item, aside)) all[kept++] = item;
    parts[index] = {all.first(kept), std::move(aside)};
  });

  std::vector<Aside> aside;
  Item* end = items.data();
  for (const Part& part : parts) {
    end = end == part.kept.data() ? end + part.kept.size() : std::ranges::copy(part.kept, end).out;
    aside.insert(aside.end(), part.aside.begin(), part.aside.end());
  }
  items.resize(end - items.data());
  return aside;
}

// The same with `keep(item)`.
template <class Item, class Keep>
void sift(WorkerPool& pool, std::vector<Item>& items, Keep keep) {
  sift_aside<Item>(pool, items, [&](Item& item, auto&) { return keep(item); });
}

}  // namespace jackdaw
