#include "gc/weak/finalizers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "gc/scheduler/filter.hpp"

namespace jackdaw {

Word* Finalizers::next() {
  if (head_ == queue_.size()) return nullptr;
  Word* object = reservation_.object_of(queue_[head_++]);
  if (head_ * 2 >= queue_.size()) {
    queue_.erase(queue_.begin(), queue_.begin() + static_cast<ptrdiff_t>(head_));
    clean_ = saturating_minus(clean_, std::exchange(head_, 0));
  }
  return object;
}

Slots Finalizers::queued(jd_collection kind) {
  return Slots(queue_).subspan(kind == JD_MINOR ? std::max(head_, clean_) : head_);
}

// Few of the old entries are newer than the first of these.
void Finalizers::add_to_old(const std::vector<Entry>& entries) {
  if (entries.empty()) return;
  const auto middle = old_.insert(old_.end(), entries.begin(), entries.end());
  const auto first = std::ranges::lower_bound(old_.begin(), middle, middle->number, {}, &Entry::number);
  std::ranges::inplace_merge(first, middle, old_.end(), {}, &Entry::number);
}

Slots Finalizers::revive(jd_collection kind, Trace& trace, jd_work& work) {
  if (kind == JD_FULL) {
    add_to_old(recent_);
    recent_ = std::exchange(old_, {});
  }
  work.finalizer_steps += recent_.size();
  const auto no_memory = [](const Entry&) { return std::array<const void*, 0>{}; };
  const auto dead = filter_aside<Entry>(pool_, recent_, no_memory, [&](Entry& entry, auto& unreached) {
    if (trace.survives(entry.object)) return true;
    unreached.push_back(entry);
    return false;
  });

  for (const Entry& entry : dead) queue_.push_back(entry.object);
  const Slots revived = Slots(queue_).last(dead.size());
  trace.add_roots(revived);
  return revived;
}

void Finalizers::end_minor() {
  std::vector<Entry> promoted;
  std::erase_if(recent_, [&](const Entry& entry) {
    if (reservation_.may_be_young(entry.object)) return false;
    promoted.push_back(entry);
    return true;
  });
  add_to_old(promoted);
  clean_ = std::max(head_, clean_);
  while (clean_ < queue_.size() && !reservation_.may_be_young(queue_[clean_])) ++clean_;
}

void Finalizers::end_full(const std::function<jd_value(jd_value)>& relocate) {
  old_.swap(recent_);
  for (Entry& entry : old_) entry.object = relocate(entry.object);
  for (jd_value& object : queued(JD_FULL)) object = relocate(object);
  clean_ = queue_.size();
}

}  // namespace jackdaw
