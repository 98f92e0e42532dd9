#include "gc/offload/captured_backlog.hpp"

#include <algorithm>
#include <bit>

namespace jackdaw {
namespace {

constexpr size_t most_stores = tuning::most_captured_bytes / tuning::captured_slot_bytes;
static_assert(most_stores * sizeof(kernels::Store) <= tuning::staging_bytes);

}  // namespace

CapturedBacklog::CapturedBacklog() : words_(tuning::most_captured_bytes / word_bytes), stores_(most_stores) {}

bool CapturedBacklog::fits(const Space& space, const StaleMemory& stale, size_t bytes) {
  size_t cost = 0;
  for (const Span span : stale.open_spans()) cost += span.words() * word_bytes + tuning::captured_slot_bytes;
  for (const Span memory : space.extents())
    stale.written().for_each_card_while(memory, [&](RememberedSet::Card card) {
      for (const uint64_t slots : stale.written().bits_of(card.first))
        cost += sizeof slots + std::popcount(slots) * tuning::captured_slot_bytes;
      return cost <= bytes;
    });
  return cost <= bytes;
}

void CapturedBacklog::take(const Space& space, const StaleMemory& stale) {
  spans_.assign(stale.open_spans().begin(), stale.open_spans().end());
  Word* next = words_.data();
  for (const Span span : spans_) {
    copy_unsettled(span.top, span.words(), next);
    next += span.words();
  }
  stores_.clear();
  for (const Span memory : space.extents())
    stale.written().for_each_card(memory, [&](RememberedSet::Card card) {
      stale.written().for_each_slot(card, [&](const jd_value* slot) {
        stores_.push_back({space.reservation.index_of(slot), 0});
        copy_unsettled(slot, 1, &stores_.back().value);
      });
    });
}

void CapturedBacklog::send(kernels::Link& link, const Reservation& reservation,
                           const kernels::HeapView& mirror) const {
  std::vector<Piece> pieces;
  const Word* values = words_.data();
  for (const Span span : spans_) {
    add_pieces(span, values, pieces);
    values += span.words();
  }
  while (!pieces.empty()) Transfers(link, nullptr).send_some(pieces, SIZE_MAX, reservation, mirror);

  const std::span outbox = link.outbox<kernels::Store>();
  if (outbox.empty() || stores_.empty()) return;
  std::ranges::copy(stores_, outbox.begin());
  link.deliver_stores(stores_.size(), mirror);
}

}  // namespace jackdaw
