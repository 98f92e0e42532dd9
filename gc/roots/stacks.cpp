#include "gc/roots/stacks.hpp"

#include <algorithm>
#include <ranges>

namespace jackdaw {

void Stacks::run(jd_stack* stack, MutatorState& owner) {
  if (awake_.size() == awake_.capacity()) awake_.reserve(2 * awake_.size() + 1);
  written_.reserve(awake_.capacity());
  if (const int64_t* place = places_.find(stack)) take_out(*place);
  places_.find_or_add(stack) = std::ssize(awake_);
  awake_.push_back({stack, &owner, 0});
  ++owner.stacks;
}

bool Stacks::suspend(jd_stack* stack) {
  const int64_t* place = places_.find(stack);
  if (place && *place >= 0)
    if (MutatorState* owner = std::exchange(awake_[*place].owner, nullptr)) --owner->stacks;
  return place;
}

bool Stacks::remove(jd_stack* stack) {
  const int64_t* place = places_.find(stack);
  if (!place) return false;
  take_out(*place);
  places_.erase(stack);
  return true;
}

void Stacks::remove_all_of(MutatorState& owner) {
  for (size_t place = awake_.size(); owner.stacks != 0 && place-- > 0;)
    if (awake_[place].owner == &owner) remove(awake_[place].stack);
}

void Stacks::move_asleep(size_t from, size_t to) {
  if (from != to) *places_.find(asleep_[to] = asleep_[from]) = ~static_cast<int64_t>(to);
}

void Stacks::take_out(int64_t place) {
  if (place >= 0) {
    if (awake_[place].owner) --awake_[place].owner->stacks;
    *places_.find((awake_[place] = awake_.back()).stack) = place;
    return awake_.pop_back();
  }
  // Those that the snapshot has copied stay in front.
  size_t gap = ~place;
  if (gap <= copied_asleep_) copied_of_next_ = 0;
  if (gap < copied_asleep_) {
    move_asleep(--copied_asleep_, gap);
    gap = copied_asleep_;
  }
  move_asleep(asleep_.size() - 1, gap);
  asleep_.pop_back();
}

size_t Stacks::find_written() {
  written_.clear();
  for (size_t place = 0; place < awake_.size(); ++place) {
    __builtin_prefetch(awake_[std::min(place + tuning::stacks_ahead, awake_.size() - 1)].stack);
    Awake& entry = awake_[place];
    const jd_stack& stack = *entry.stack;
    if (entry.copied != 0) entry.copied = std::min(entry.copied, clean_part(stack).size());
    if (stack.clean < stack.top || !entry.owner) written_.push_back(place);
  }
  return awake_.size();
}

void Stacks::add_to(jd_collection kind, Vector<Slots>& roots) const {
  if (kind == JD_FULL)
    return for_each([&](const jd_stack& stack, bool) { roots.emplace_back(stack.base, stack.top); });
  for (const uint32_t place : written_) {
    const jd_stack& stack = *awake_[place].stack;
    roots.emplace_back(stack.base + clean_part(stack).size(), stack.top);
  }
}

// A reference to a region that is to be evacuated stays above the mark, if that leaves little to rescan.
jd_value* Stacks::first_to_rescan(const Awake& entry, Left left) {
  const jd_stack& stack = *entry.stack;
  jd_value* slot = stack.base + clean_part(stack).size();
  if (left == Left::all_old && stack.top - slot > ptrdiff_t{tuning::roots_per_pause}) candidates_.veto_all();
  if (left == Left::all_old &&
      (!candidates_.is_open() || stack.top - slot > ptrdiff_t{tuning::roots_per_pause}))
    return stack.top;
  for (; slot != stack.top && !reservation_.may_be_young(*slot); ++slot) {
    if (!candidates_.holds(*slot)) continue;
    if (entry.owner && stack.top - slot <= ptrdiff_t{tuning::rescanned_slots}) break;
    candidates_.veto(*slot);
  }
  return slot;
}

// The last first, since taking one out moves only a later one.
void Stacks::after_collection(Left left) {
  for (const uint32_t place : written_ | std::views::reverse) {
    jd_stack* stack = awake_[place].stack;
    stack->clean = first_to_rescan(awake_[place], left);
    if (awake_[place].owner || stack->clean != stack->top) continue;
    try {
      const SpareMemory::Scope no_spare(nullptr);
      asleep_.push_back(stack);
    } catch (const std::bad_alloc&) {
      continue;
    }
    take_out(place);
    *places_.find(stack) = ~(std::ssize(asleep_) - 1);
  }
  written_.clear();
}

void Stacks::begin_copying() {
  for (Awake& entry : awake_) entry.copied = 0;
  copied_asleep_ = copied_of_next_ = 0;
}

bool Stacks::copy_some(RootCopy& copy) {
  const auto copies_all = [&](const jd_stack& stack, size_t& copied) {
    if (stack.base + copied < stack.top) copy.spend(tuning::roots_per_stack);
    copied += copy.add_some({stack.base + copied, stack.top});
    return stack.base + copied == stack.top;
  };
  for (; copied_asleep_ < asleep_.size(); ++copied_asleep_, copied_of_next_ = 0) {
    __builtin_prefetch(asleep_[std::min(copied_asleep_ + tuning::stacks_ahead, asleep_.size() - 1)]);
    copy.spend(1);
    if (copy.budget == 0 || !copies_all(*asleep_[copied_asleep_], copied_of_next_)) return false;
  }
  return std::ranges::all_of(awake_, [&](Awake& entry) { return copies_all(*entry.stack, entry.copied); });
}

}  // namespace jackdaw
