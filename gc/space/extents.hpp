// Free ranges of memory, merged with their neighbours and found by best fit.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "gc/object.hpp"

namespace jackdaw {

class Extents {
 public:
  size_t words() const { return words_; }
  size_t longest() const { return by_length_.empty() ? 0 : by_length_.rbegin()->first; }

  // Returns the range that `span` has become part of.
  Span add(Span span) {
    if (const auto after = by_start_.find(span.end); after != by_start_.end()) span.end = remove(after).end;
    if (const auto next = by_start_.lower_bound(span.top);
        next != by_start_.begin() && std::prev(next)->second == span.top)
      span.top = remove(std::prev(next)).top;
    by_start_.emplace(span.top, span.end);
    by_length_.emplace(span.words(), span.top);
    words_ += span.words();
    return span;
  }

  // Null if no range is long enough.
  Word* take(size_t words) {
    const auto fit = by_length_.lower_bound({words, nullptr});
    if (fit == by_length_.end()) return nullptr;
    const Span found = remove(by_start_.find(fit->second));
    if (found.words() > words) add({found.top + words, found.end});
    return found.top;
  }

  // The highest range, or its last `words` if it is longer. There must be one.
  Span take_last(size_t words) {
    const Span found = remove(std::prev(by_start_.end()));
    if (found.words() <= words) return found;
    add({found.top, found.end - words});
    return {found.end - words, found.end};
  }

 private:
  Span remove(std::map<Word*, Word*>::iterator entry) {
    const Span span{entry->first, entry->second};
    by_start_.erase(entry);
    by_length_.erase({span.words(), span.top});
    words_ -= span.words();
    return span;
  }

  std::map<Word*, Word*> by_start_;
  std::set<std::pair<size_t, Word*>> by_length_;
  size_t words_ = 0;
};

}  // namespace jackdaw
