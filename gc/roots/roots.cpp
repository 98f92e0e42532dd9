#include "gc/roots/roots.hpp"

#include <algorithm>

namespace jackdaw {
namespace {

// A thread's frames come in address order, so merging the runs that are already there is nearly linear.
void sort_by_address(Vector<Slots>& ranges) {
  while (!std::ranges::is_sorted(ranges, {}, &Slots::data)) {
    for (auto first = ranges.begin(); first != ranges.end();) {
      const auto middle = std::ranges::is_sorted_until(first, ranges.end(), {}, &Slots::data);
      const auto last = std::ranges::is_sorted_until(middle, ranges.end(), {}, &Slots::data);
      first = std::ranges::inplace_merge(first, middle, last, {}, &Slots::data);
    }
  }
}

void merge_overlaps(Vector<Slots>& ranges) {
  std::erase_if(ranges, [](Slots range) { return range.empty(); });
  sort_by_address(ranges);
  size_t kept = 0;
  for (const Slots range : ranges) {
    if (kept == 0 || std::to_address(ranges[kept - 1].end()) < range.data()) {
      ranges[kept++] = range;
    } else {
      Slots& last = ranges[kept - 1];
      last = {last.data(), std::max(std::to_address(last.end()), std::to_address(range.end()))};
    }
  }
  ranges.resize(kept);
}

}  // namespace

void Roots::find_in_mutators() {
  stack_cost_ = stacks.find_written();
  listed_.ranges.clear();
  listed_.is_whole = true;
  for (const auto& mutator : safepoints_.mutators())
    if (mutator->roots_callback) mutator->roots_callback(&listed_, mutator->roots_context);
  try {
    stack_cost_ += ambiguous.scan();
  } catch (const std::bad_alloc&) {
    listed_.is_whole = false;
  }
}

// Those that have no barrier and no clean part.
void Roots::add_unwatched(Vector<Slots>& slots) {
  if (!listed_.is_whole) throw std::bad_alloc();
  for (const auto& mutator : safepoints_.mutators())
    for (const jd_frame* frame = mutator->frames; frame; frame = frame->older)
      slots.emplace_back(frame->first, frame->count);
  slots.insert(slots.end(), listed_.ranges.begin(), listed_.ranges.end());
  stacks.add_without_watermark(slots);
  coroutines.add_to(slots);
  handles.add_to(slots);
}

const RootSet* Roots::gather(jd_collection kind, AmbiguousRoots::Hits hits) try {
  Vector<Slots>& slots = gathered_.slots;
  slots.clear();
  add_unwatched(slots);
  gathered_.fixed_cost = stack_cost_ + slots.size();
  for (const Slots range : slots) gathered_.fixed_cost += range.size();
  stacks.add_to(kind, slots);
  globals.add_to(kind, slots);

  pins.gather(kind, gathered_.pinned);
  slots.emplace_back(gathered_.pinned);
  ambiguous.resolve(hits, gathered_.ambiguous);
  slots.emplace_back(gathered_.ambiguous);

  merge_overlaps(slots);

  // These overlap nothing, and may be very many.
  for_each_link([&](jd_value& value) {
    ++gathered_.fixed_cost;
    if (kind == JD_FULL || reservation_.may_be_young(value)) slots.emplace_back(&value, 1);
  });
  return &gathered_;
} catch (const std::bad_alloc&) {
  return nullptr;
}

void Roots::shrink() {
  if (gathered_.slots.capacity() * sizeof(Slots) + gathered_.pinned.capacity() * word_bytes >
      tuning::kept_list_bytes)
    gathered_ = {};
}

void Roots::begin_copying() {
  pins.begin_copying();
  globals.begin_copying();
  stacks.begin_copying();
}

bool Roots::copy_some(RootCopy& copy) {
  // Each must see every pause, for what has changed since the last.
  const bool has_pins = pins.copy_some(copy), has_globals = globals.copy_some(copy);
  return has_pins && has_globals && stacks.copy_some(copy) && ambiguous.prepare(copy);
}

void Roots::copy_the_rest(RootCopy& copy) {
  end_copying();
  gathered_.slots.clear();
  add_unwatched(gathered_.slots);
  ambiguous.resolve(AmbiguousRoots::Hits::all, gathered_.ambiguous);
  gathered_.slots.emplace_back(gathered_.ambiguous);
  for (const Slots range : gathered_.slots) copy.add(range);
  for_each_link([&](const jd_value& value) { copy.add({&value, 1}); });
}

}  // namespace jackdaw
