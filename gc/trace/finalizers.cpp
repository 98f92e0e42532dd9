#include "gc/trace/finalizers.hpp"

#include <algorithm>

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

Slots Finalizers::revive(jd_collection kind, Trace& trace, jd_work& work) {
  if (kind == JD_FULL) {
    recent_.insert(recent_.begin(), old_.begin(), old_.end());
    old_ = {};
  }
  work.finalizer_steps += recent_.size();
  std::vector<Entry> dead;
  size_t kept = 0;
  for (Entry entry : recent_) {
    if (trace.survives(entry.object))
      recent_[kept++] = entry;
    else
      dead.push_back(entry);
  }
  recent_.resize(kept);

  if (!std::ranges::is_sorted(dead, {}, &Entry::number)) std::ranges::sort(dead, {}, &Entry::number);
  for (const Entry& entry : dead) queue_.push_back(entry.object);
  const Slots revived = Slots(queue_).last(dead.size());
  trace.add_roots(revived);
  return revived;
}

void Finalizers::end_minor() {
  std::erase_if(recent_, [&](const Entry& entry) {
    if (reservation_.may_be_young(entry.object)) return false;
    old_.push_back(entry);
    return true;
  });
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
