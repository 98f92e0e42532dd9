#include "gc/roots/pins.hpp"

#include <algorithm>

#include "gc/base/error.hpp"

namespace jackdaw {
namespace {

// What a collection needs for each pin, beside the table.
constexpr size_t root_bytes = 2 * sizeof(jd_value);

}  // namespace

ptrdiff_t Pins::add(Word* object, ptrdiff_t pins) {
  int64_t& entry = counts_.find_or_add(object);
  if (entry == 0) {
    account_ += root_bytes;
    candidates_.veto(object);
    if (is_copying_ || reservation_.is_young(object)) {
      list_overflowed_ |= recent_.size() > std::max(tuning::listed_pins, counts_.size() / 4);
      if (!list_overflowed_) recent_.push_back(object);
    }
  }
  const ptrdiff_t count = entry += pins;
  owed_ += (count < 0) - (count - pins < 0);
  if (count == 0) {
    counts_.erase(object);
    account_ -= root_bytes;
  }
  return count;
}

void Pins::report_unpinned(const Word* object) {
  fatal("jd_unpin: the object %p is not pinned", static_cast<const void*>(object));
}

void Pins::for_each_in(size_t part, FunctionRef<void(const Word*, int64_t)> visit) const {
  for (const AddressMap::Entry& entry : counts_.entries(part))
    if (entry.key) visit(static_cast<const Word*>(entry.key), entry.value);
}

void Pins::check_counts() const {
  for (size_t part = 0; owed_ != 0 && part < AddressMap::parts; ++part)
    for_each_in(part, [](const Word* object, int64_t count) {
      if (count < 0) report_unpinned(object);
    });
}

void Pins::gather(jd_collection kind, Vector<jd_value>& references) {
  references.clear();
  const auto consider = [&](const Word* object, int64_t) {
    if (kind == JD_FULL || reservation_.is_young(object))
      references.push_back(reservation_.reference_to(object));
  };
  if (kind == JD_FULL) references.reserve(counts_.size());
  if (kind == JD_FULL || list_overflowed_) {
    for (size_t part = 0; counts_.size() != 0 && part < AddressMap::parts; ++part)
      for_each_in(part, consider);
  } else {
    for (const Word* object : recent_)
      if (holds(object)) consider(object, 0);
  }
  if (kind == JD_FULL) return;
  std::ranges::sort(references);
  references.erase(std::ranges::unique(references).begin(), references.end());
}

void Pins::after_collection() {
  recent_.clear();
  list_overflowed_ = false;
  if (recent_.capacity() * word_bytes > tuning::kept_list_bytes) recent_ = Vector<const Word*>();
}

void Pins::begin_copying() {
  is_copying_ = true;
  copied_parts_ = 0;
}

bool Pins::copy_some(RootCopy& copy) {
  if (list_overflowed_) copied_parts_ = 0;
  if (copied_parts_ != 0)
    for (const Word* object : recent_)
      if (holds(object)) copy.add(object);
  for (; copied_parts_ < AddressMap::parts && copy.budget != 0; ++copied_parts_)
    for_each_in(copied_parts_, [&](const Word* object, int64_t) { copy.add(object); });
  return copied_parts_ == AddressMap::parts;
}

}  // namespace jackdaw
