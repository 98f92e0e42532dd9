#include "gc/offload/transfers.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace jackdaw {
namespace {

using kernels::Parcel;

// A card that is mostly stale is copied faster than it is picked from.
void count_slots(Piece& piece) {
  if (!piece.among || piece.words != 0) return;
  for (const uint64_t slots : piece.among->bits_of(piece.start)) piece.words += std::popcount(slots);
  if (piece.words <= RememberedSet::card_slots / 2) return;
  std::exchange(piece.among, nullptr)->clear(RememberedSet::Card{const_cast<Word*>(piece.start)});
  piece.words = RememberedSet::card_slots;
}

// Takes the slots of a card from their set, writes their offsets after the room for their values, and starts
// to fetch those. Four offsets at a time, wanted or not, so that few branches depend on where the slots are.
void pack_offsets(const Piece& piece, Word* to) {
  std::array<uint16_t, RememberedSet::card_slots / 2 + 4> offsets;
  size_t count = 0, first = 0;
  for (uint64_t slots : piece.among->bits_of(piece.start)) {
    uint16_t* next = &offsets[count];
    count += std::popcount(slots);
    do {
      for (int i = 0; i < 4; ++i, slots &= slots - 1)
        *next++ = first + std::countr_zero(slots | uint64_t{1} << 63);
    } while (slots);
    first += 64;
  }
  piece.among->clear(RememberedSet::Card{const_cast<Word*>(piece.start)});
  std::memcpy(to + count, offsets.data(), count * sizeof(uint16_t));
  for (const uint16_t offset : std::span(offsets).first(count))
    __builtin_prefetch(piece.start + offset, 0, 2);
}

// Others may be writing these words; stale_memory.hpp says why that does no harm.
__attribute__((no_sanitize("thread"))) void pack_values(const Piece& piece, Word* to) {
  if (!piece.among) return copy_unsettled(piece.values, piece.words, to);
  const auto* offsets = reinterpret_cast<const char*>(to + piece.words);
  for (size_t i = 0, count = piece.words; i < count; ++i) {
    uint16_t offset = 0;
    std::memcpy(&offset, offsets + i * sizeof offset, sizeof offset);
    to[i] = static_cast<const volatile Word*>(piece.start)[offset];
  }
}

}  // namespace

void Transfers::in_runs(size_t count, const std::function<void(size_t, size_t)>& body) const {
  if (!helpers_) return body(0, count);
  const size_t jobs =
      std::min(divide_up(count, tuning::pieces_per_helper), helpers_->size() * tuning::jobs_per_worker);
  helpers_->for_each(jobs, 1,
                     [&](size_t job, unsigned) { body(count * job / jobs, count * (job + 1) / jobs); });
}

void Transfers::send_some(std::vector<Piece>& pieces, size_t most, const Reservation& reservation,
                          const kernels::HeapView& mirror) const {
  const size_t candidates = std::min(most, pieces.size());
  const auto piece = pieces.rbegin();
  in_runs(candidates,
          [&](size_t first, size_t end) { std::for_each(piece + first, piece + end, count_slots); });

  const std::span<Word> outbox = link_.outbox<Word>();
  if (outbox.empty()) return pieces.clear();
  auto* parcels = reinterpret_cast<Parcel*>(outbox.data());
  size_t count = 0, contents = 0;
  for (; count < candidates; ++count) {
    const Parcel parcel{.to = mirror.vertex_at(reservation.index_of(piece[count].start)),
                        .at = static_cast<uint32_t>(contents),
                        .count = static_cast<uint16_t>(piece[count].words),
                        .scattered = piece[count].among != nullptr};
    if ((count + 1) * Parcel::own_words + contents + parcel.content_words() > outbox.size()) break;
    parcels[count] = parcel;
    contents += parcel.content_words();
  }

  in_runs(count, [&](size_t first, size_t end) {
    // One card's slots arrive while the next one's offsets are made.
    for (size_t i = first; i <= end; ++i) {
      if (i < end) parcels[i].at += count * Parcel::own_words;
      if (i < end && piece[i].among) pack_offsets(piece[i], outbox.data() + parcels[i].at);
      if (i > first) pack_values(piece[i - 1], outbox.data() + parcels[i - 1].at);
    }
  });
  link_.deliver_parcels(count, count * Parcel::own_words + contents, mirror.words);
  pieces.resize(pieces.size() - count);
}

}  // namespace jackdaw
