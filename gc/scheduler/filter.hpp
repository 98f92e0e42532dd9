// Filters a long list on the workers, and keeps its order.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "gc/object/object.hpp"
#include "gc/scheduler/worker_pool.hpp"

namespace jackdaw {

// Erases the items for which `keep(item, aside)` is false. It may change the item, and append to `aside`.
// Returns all that was appended. `memory_of(item)` lists the addresses to prefetch for it.
template <class Aside, class Item, class MemoryOf, class Keep>
std::vector<Aside> filter_aside(WorkerPool& pool, std::vector<Item>& items, MemoryOf memory_of, Keep keep) {
  struct Part {
    std::span<Item> kept;
    std::vector<Aside> aside;
  };
  constexpr size_t part_items = tuning::items_per_helper / 2;
  std::vector<Part> parts(divide_up(items.size(), part_items));
  pool.for_each(parts.size(), 2, [&](size_t index, unsigned) {
    const size_t first = index * part_items;
    const std::span all = std::span(items).subspan(first, std::min(items.size() - first, part_items));
    std::vector<Aside> aside;
    size_t kept = 0;
    for (size_t i = 0; i < all.size(); ++i) {
      if (i + tuning::items_ahead < all.size())
        for (const void* memory : memory_of(all[i + tuning::items_ahead])) __builtin_prefetch(memory);
      if (Item item = all[i]; keep(item, aside)) all[kept++] = item;
    }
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
template <class Item, class MemoryOf, class Keep>
void filter(WorkerPool& pool, std::vector<Item>& items, MemoryOf memory_of, Keep keep) {
  filter_aside<Item>(pool, items, memory_of, [&](Item& item, auto&) { return keep(item); });
}

}  // namespace jackdaw
