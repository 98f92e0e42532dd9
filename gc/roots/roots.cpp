#include "gc/roots/roots.hpp"

#include <algorithm>

namespace jackdaw {
namespace {

// A thread's frames come in address order, so merging the runs that are already there is nearly linear.
void sort_by_address(std::vector<Slots>& ranges) {
  while (!std::ranges::is_sorted(ranges, {}, &Slots::data)) {
    for (auto first = ranges.begin(); first != ranges.end();) {
      const auto middle = std::ranges::is_sorted_until(first, ranges.end(), {}, &Slots::data);
      const auto last = std::ranges::is_sorted_until(middle, ranges.end(), {}, &Slots::data);
      first = std::ranges::inplace_merge(first, middle, last, {}, &Slots::data);
    }
  }
}

void merge_overlaps(std::vector<Slots>& ranges) {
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

// The owner may pop below `clean` without lowering it.
Slots Roots::clean_part(const jd_stack& stack) {
  return {stack.base, std::clamp(stack.clean, stack.base, stack.top)};
}

const RootSet& Roots::gather(jd_collection kind) {
  std::vector<Slots>& slots = gathered_.slots;
  slots.clear();
  for (const auto& mutator : safepoints_.mutators()) {
    for (const jd_frame* frame = mutator->frames; frame; frame = frame->older)
      slots.emplace_back(frame->first, frame->count);
    for (const jd_stack* stack : mutator->stacks)
      slots.emplace_back(stack->base + (kind == JD_MINOR ? clean_part(*stack).size() : 0), stack->top);
  }
  handles.add_to(slots);

  gathered_.looked_at = slots.size();

  gathered_.pinned = pins.objects(kind);
  gathered_.pinned_references.clear();
  for (const Word* object : gathered_.pinned)
    gathered_.pinned_references.push_back(reservation_.reference_to(object));
  slots.emplace_back(gathered_.pinned_references);

  merge_overlaps(slots);

  for (const Slots range : slots) gathered_.looked_at += range.size();

  // These overlap nothing, and may be very many.
  for (const auto& mutator : safepoints_.mutators())
    for (jd_root_link* link = mutator->roots.next; link != &mutator->roots; link = link->next) {
      ++gathered_.looked_at;
      if (kind == JD_FULL || reservation_.may_be_young(link->value)) slots.emplace_back(&link->value, 1);
    }
  return gathered_;
}

void Roots::after_collection(jd_collection kind) {
  pins.after_collection();
  for (const auto& mutator : safepoints_.mutators())
    for (jd_stack* stack : mutator->stacks)
      stack->clean = kind == JD_FULL
                         ? stack->top
                         : std::find_if(stack->base + clean_part(*stack).size(), stack->top,
                                        [&](jd_value value) { return reservation_.may_be_young(value); });
}

}  // namespace jackdaw
