#include "gc/evacuate/tenure.hpp"

#include "gc/trace/task.hpp"

namespace jackdaw {
namespace {

Span span_of(Task range) {
  Word* first = task::slot(task::first(range));
  return {first, first + task::count(range)};
}

}  // namespace

size_t Tenure::promote_nursery() {
  for (const RegionIndex region : space_.young_regions) space_.promote_region(region);
  space_.young_regions.clear();

  size_t words = 0;
  for (const Span span : space_.young_spans) {
    words += span.words();
    space_.candidates.scan_objects_soon(span);
    if (span.words() < tuning::relabel_at_once_words || !try_to_put_off(span)) relabel(span);
  }
  refill_queue();
  space_.young_spans.clear();

  space_.large.make_young_old();
  space_.pinned.make_young_old();
  forget_remembered_slots();
  return words * word_bytes + space_.sweep_young_in_place();
}

bool Tenure::try_to_put_off(Span span) try {
  const SpareMemory::Scope no_spare(nullptr);
  backlog_.push_back(task::range(task::at(span.top), span.words()));
  queued_words_ += span.words();
  barrier_.stale_words += span.words();
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void Tenure::refill_queue() {
  backlog_.erase(backlog_.begin(), backlog_.begin() + static_cast<ptrdiff_t>(spans_.push(backlog_)));
}

void Tenure::finish_relabelling() {
  do {
    refill_queue();
    while (relabel_some()) {
    }
  } while (!backlog_.empty());
}

// A bit that stayed could outlive its object, and have a minor collection rewrite a word of the next one
// there.
void Tenure::forget_remembered_slots() {
  const size_t cards = spare_state_ == Spare::clean ? tuning::cards_cleaned_at_once : SIZE_MAX;
  std::array left = space_.extents();
  for (Span& memory : left) memory = space_.remembered().clear(memory, cards);
  if (!left[0].top && !left[1].top) return;
  uncleaned_ = left;
  spare_ = &space_.swap_remembered();
  spare_state_ = Spare::dirty;
}

bool Tenure::relabel_some() {
  Task range = 0;
  if (spans_.take({&range, 1}) == 0) return spans_.size() != 0;
  relabel(span_of(range));
  barrier_.stale_words -= task::count(range);
  return true;
}

bool Tenure::clean_some() {
  if (Spare dirty = Spare::dirty; !spare_state_.compare_exchange_strong(dirty, Spare::being_cleaned))
    return false;
  Span& memory = uncleaned_[uncleaned_[0].top == nullptr];
  memory = spare_->clear(memory, tuning::cards_cleaned_at_once);
  spare_state_ = uncleaned_[0].top || uncleaned_[1].top ? Spare::dirty : Spare::clean;
  return true;
}

bool Tenure::any_span(FunctionRef<bool(Span)> test) const {
  const auto test_range = [&](Task range) { return test(span_of(range)); };
  return spans_.any_of(test_range) || std::ranges::any_of(backlog_, test_range);
}

bool Tenure::will_relabel(const Word* object) const {
  return any_span([&](Span span) { return object >= span.top && object < span.end; });
}

bool Tenure::will_relabel_snapshot() const {
  return any_span([&](Span span) { return space_.snapshot.covers(space_.reservation.index_of(span.top)); });
}

}  // namespace jackdaw
