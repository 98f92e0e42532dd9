#include "gc/roots/stacks.hpp"

#include <algorithm>

namespace jackdaw {

void Stacks::run(jd_stack* stack, MutatorState& owner) {
  const int64_t* place = places_.find(stack);
  if (!place) {
    if (entries_.size() == entries_.capacity()) entries_.reserve(2 * entries_.size() + 1);
    written_.reserve(entries_.capacity());
    place = &(places_.find_or_add(stack) = std::ssize(entries_));
    entries_.push_back({stack, nullptr, 0});
  }
  if (MutatorState* before = std::exchange(entries_[*place].owner, &owner)) --before->stacks;
  ++owner.stacks;
}

bool Stacks::suspend(jd_stack* stack) {
  const int64_t* place = places_.find(stack);
  MutatorState* owner = place ? std::exchange(entries_[*place].owner, nullptr) : nullptr;
  if (owner) --owner->stacks;
  return owner;
}

void Stacks::remove(jd_stack* stack) {
  const int64_t* found = places_.find(stack);
  if (!found) return;
  const int64_t place = *found;
  if (entries_[place].owner) --entries_[place].owner->stacks;
  *places_.find((entries_[place] = entries_.back()).stack) = place;
  entries_.pop_back();
  places_.erase(stack);
}

void Stacks::remove_all_of(MutatorState& owner) {
  for (size_t place = entries_.size(); owner.stacks != 0 && place-- > 0;)
    if (entries_[place].owner == &owner) remove(entries_[place].stack);
}

size_t Stacks::find_written() {
  written_.clear();
  some_lack_watermark_ = false;
  clean_count_ = 0;
  for (size_t place = 0; place < entries_.size(); ++place) {
    __builtin_prefetch(entries_[std::min(place + tuning::stacks_ahead, entries_.size() - 1)].stack);
    Entry& entry = entries_[place];
    const jd_stack& stack = *entry.stack;
    const size_t clean = clean_part(stack).size();
    clean_count_ += clean;
    if (entry.copied > clean) entry.copied = clean;
    some_lack_watermark_ |= !stack.clean;
    if (stack.clean && stack.clean < stack.top) written_.push_back(entry.stack);
  }
  return entries_.size();
}

void Stacks::add_without_watermark(Vector<Slots>& roots) const {
  if (!some_lack_watermark_) return;
  for_each([&](const jd_stack& stack) {
    if (!stack.clean) roots.emplace_back(stack.base, stack.top);
  });
}

void Stacks::add_to(jd_collection kind, Vector<Slots>& roots) const {
  if (kind == JD_FULL)
    return for_each([&](const jd_stack& stack) { roots.emplace_back(stack.base, stack.top); });
  for (const jd_stack* stack : written_)
    roots.emplace_back(stack->base + clean_part(*stack).size(), stack->top);
}

// A reference to a region that is to be evacuated stays above the mark, if that leaves little to rescan.
jd_value* Stacks::first_to_rescan(const jd_stack& stack, Left left) {
  jd_value* slot = stack.base + clean_part(stack).size();
  if (left == Left::all_old && stack.top - slot > ptrdiff_t{tuning::roots_per_pause}) candidates_.veto_all();
  if (left == Left::all_old &&
      (!candidates_.is_open() || stack.top - slot > ptrdiff_t{tuning::roots_per_pause}))
    return stack.top;
  for (; slot != stack.top && !reservation_.may_be_young(*slot); ++slot) {
    if (!candidates_.holds(*slot)) continue;
    if (stack.top - slot <= ptrdiff_t{tuning::rescanned_slots}) break;
    candidates_.veto(*slot);
  }
  return slot;
}

void Stacks::after_collection(Left left) {
  for (jd_stack* stack : written_) stack->clean = first_to_rescan(*stack, left);
  written_.clear();
}

void Stacks::begin_copying() {
  for (Entry& entry : entries_) entry.copied = 0;
}

bool Stacks::copy_some(RootCopy& copy) {
  return std::ranges::all_of(entries_, [&](Entry& entry) {
    const jd_stack& stack = *entry.stack;
    if (!stack.clean) return true;
    if (stack.base + entry.copied < stack.top) copy.spend(tuning::roots_per_stack);
    entry.copied += copy.add_some({stack.base + entry.copied, stack.top});
    return stack.base + entry.copied == stack.top;
  });
}

}  // namespace jackdaw
