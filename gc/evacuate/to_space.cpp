#include "gc/evacuate/to_space.hpp"

#include <numeric>

namespace jackdaw {

void ToSpace::report_promoted(Span& stretch) {
  if (!stretch.top) return;
  const std::lock_guard guard(space_.refill_lock);
  space_.listener->became_old(std::exchange(stretch, {}));
}

void ToSpace::count_copies(size_t index) {
  const Span filled{std::exchange(starts_[index], spans[index].top), spans[index].top};
  copied_words_[index] += filled.words();
  if (filled.words() == 0) return;
  if (index == survivor) {
    const std::lock_guard guard(space_.refill_lock);
    return space_.add_young_span(filled);
  }
  space_.candidates.scan_objects(filled);
  if (filled.words() > longest_promoted_.words()) longest_promoted_ = filled;
  if (space_.objects.is_kept()) promoted_.push_back(filled);
  if (space_.listener) {
    Span& stretch = stretches_[index - 1];
    if (space_.reservation.region_of(stretch.top) != space_.reservation.region_of(filled.top) ||
        !stretch.top) {
      report_promoted(stretch);
      stretch = filled;
    }
    stretch = {std::min(stretch.top, filled.top), std::max(stretch.end, filled.end)};
  }
}

void ToSpace::refill(size_t index, size_t words) {
  count_copies(index);
  if (index == survivor) {
    const std::lock_guard guard(space_.refill_lock);
    const RegionIndex region = space_.take_region(RegionKind::survivor);
    space_.regions.make_to_space(region);
    spans[survivor] = space_.reservation.region(region);
  } else {
    spans[index] = fillers_[index - 1].exchange(spans[index], words);
  }
  starts_[index] = spans[index].top;
}

Span ToSpace::cut(size_t index, size_t least_words, size_t most_words) {
  Span& span = room_for(index, least_words);
  Word* start = std::exchange(span.top, span.top + std::min(most_words, span.words()));
  return {start, span.top};
}

// One header cannot describe a long piece.
void ToSpace::fill_unused(size_t index, Span rest) {
  copied_words_[index] -= rest.words();
  if (index == survivor) young_filler_words_ += rest.words();
  constexpr size_t usual_words = JD_LARGE_OBJECT_BYTES / word_bytes / 2;
  while (rest.words() != 0) {
    const size_t words = rest.words() < usual_words + least_filler_words ? rest.words() : usual_words;
    const Word header = jd_header_make(0, 0, (words - 1) * word_bytes);
    *rest.top = index == survivor ? header : aged(header);
    rest.top += words;
  }
}

void ToSpace::finish(jd_work& work) {
  for (size_t index = 0; index < spans.size(); ++index) count_copies(index);
  for (Span& stretch : stretches_) report_promoted(stretch);
  spans[survivor] = {};
  starts_[survivor] = nullptr;
  const size_t words = std::accumulate(copied_words_.begin(), copied_words_.end(), size_t{0});
  work.copied_bytes += words * word_bytes;
  work.promoted_bytes += (words - copied_words_[survivor]) * word_bytes;
  copied_words_ = {};
  space_.young_filler_bytes += std::exchange(young_filler_words_, 0) * word_bytes;
}

void ToSpace::publish_promoted() {
  if (longest_promoted_.words() > space_.longest_promoted.words())
    space_.longest_promoted = longest_promoted_;
  for (const Span span : promoted_) space_.objects.add(span);
}

void ToSpace::drop() {
  spans = {};
  starts_ = {};
  for (HoleFiller& filler : fillers_) filler.drop();
}

}  // namespace jackdaw
