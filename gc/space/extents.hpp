// Free ranges of memory, merged with their neighbours and found by best fit.
#pragma once

#include <new>
#include <utility>

#include "gc/object/object.hpp"
#include "gc/os/spare_memory.hpp"

namespace jackdaw {

class Extents {
 public:
  enum class Reach { anywhere, within_a_region };
  explicit Extents(Reach reach = Reach::anywhere) : reach_(reach) {}

  const Map<Word*, Word*>& ranges() const { return by_start_; }
  size_t words() const { return words_; }
  size_t longest() const { return by_length_.empty() ? 0 : by_length_.rbegin()->first; }

  // Returns the range that `span` has become part of; or nothing, if it is lost for lack of memory to list
  // it.
  Span add(Span span) {
    if (const auto after = by_start_.find(span.end); after != by_start_.end() && merges_at(span.end))
      span.end = remove(after).end;
    if (const Span before = merges_at(span.top) ? take_ending_at(span.top) : Span{}; before.top)
      span.top = before.top;
    try {
      by_start_.emplace(span.top, span.end);
      by_length_.emplace(span.words(), span.top);
    } catch (const std::bad_alloc&) {
      by_start_.erase(span.top);
      return {};
    }
    words_ += span.words();
    return span;
  }

  // Up to `most` words from the shortest range that has `least`. Empty if none has.
  Span take(size_t least, size_t most) {
    const auto fit = by_length_.lower_bound({least, nullptr});
    if (fit == by_length_.end()) return {};
    const Span found = remove(by_start_.find(fit->second));
    if (found.words() <= most) return found;
    add({found.top + most, found.end});
    return {found.top, found.top + most};
  }
  Word* take(size_t words) { return take(words, words).top; }

  // The highest range, or its last `words` if it is longer. There must be one.
  Span take_last(size_t words) {
    const Span found = remove(std::prev(by_start_.end()));
    if (found.words() <= words) return found;
    add({found.top, found.end - words});
    return {found.end - words, found.end};
  }

  // Empty if no range ends there.
  Span take_ending_at(Word* end) {
    const auto next = by_start_.lower_bound(end);
    return next != by_start_.begin() && std::prev(next)->second == end ? remove(std::prev(next)) : Span{};
  }

 private:
  bool merges_at(const Word* joint) const {
    return reach_ == Reach::anywhere || reinterpret_cast<uintptr_t>(joint) % region_bytes != 0;
  }

  Span remove(Map<Word*, Word*>::iterator entry) {
    const Span span{entry->first, entry->second};
    by_start_.erase(entry);
    by_length_.erase({span.words(), span.top});
    words_ -= span.words();
    return span;
  }

  Reach reach_;
  Map<Word*, Word*> by_start_;
  Set<std::pair<size_t, Word*>> by_length_;
  size_t words_ = 0;
};

}  // namespace jackdaw
