#include "gc/roots/ambiguous.hpp"

#include <algorithm>

namespace jackdaw {

NativeStack& AmbiguousRoots::stack_in(const void* memory, size_t bytes) {
  NativeStack& stack = others_.try_emplace(memory, memory, bytes).first->second;
  if (!stack.is_in(memory, bytes)) stack = NativeStack(memory, bytes);
  return stack;
}

size_t AmbiguousRoots::scan() {
  addresses_.clear();
  young_count_ = 0;
  const Reservation& reservation = space_.reservation;
  const auto consider = [&](std::span<const Word> words) {
    for (const Word word : words) {
      const size_t index = reservation.index_of(reinterpret_cast<const void*>(word & address_bits_));
      if (index >= reservation.words()) continue;
      const Word* address = reservation.base() + index;
      if (!addresses_.empty() && address == addresses_.back()) continue;
      addresses_.push_back(address);
      young_count_ += is_in_young_memory(address);
    }
  };
  size_t words = 0;
  for (const auto& mutator : safepoints_.mutators())
    if (mutator->own_stack) words += mutator->own_stack->scan(consider);
  for (const auto& [memory, stack] : others_) words += stack.scan(consider);
  return words / tuning::stack_words_per_root;
}

// Only the start of a large object says whether it is young.
void AmbiguousRoots::resolve(Hits hits, Vector<jd_value>& references) const {
  const Reservation& reservation = space_.reservation;
  const bool wants_old = hits == Hits::all || (hits == Hits::alive && space_.snapshot.is_marking());
  references.clear();
  if (hits == Hits::none) return;
  for (const Word* address : addresses_) {
    if (!wants_old && !is_in_young_memory(address) && address < reservation.large_part().top) continue;
    const Word* object = space_.object_around(address).object;
    if (!object || !(wants_old || reservation.is_young(object))) continue;
    if (hits == Hits::alive && space_.snapshot.is_marking() &&
        space_.snapshot.is_white(reservation.index_of(object)))
      continue;
    references.push_back(reservation.reference_to(object));
  }
  std::ranges::sort(references);
  references.erase(std::ranges::unique(references).begin(), references.end());
}

bool AmbiguousRoots::prepare(RootCopy& copy) const {
  return std::ranges::all_of(addresses_, [&](const Word* address) {
    copy.spend(space_.object_around(address).walked_words / tuning::walked_words_per_root);
    return copy.budget != 0;
  });
}

void AmbiguousRoots::veto_candidates() const {
  const Reservation& reservation = space_.reservation;
  for (const Word* address : addresses_)
    space_.candidates.veto(reservation.region(reservation.region_of(address)).top);
}

}  // namespace jackdaw
