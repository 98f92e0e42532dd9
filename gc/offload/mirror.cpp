#include "gc/offload/mirror.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace jackdaw {
namespace {

using kernels::Parcel;

size_t with_slack(size_t words, size_t most) {
  return std::min(round_up(words + words / tuning::mirror_slack_divisor, region_words), most);
}

bool is_far_too_large(size_t words, size_t needed) {
  return words > needed * tuning::mirror_shrink_factor + tuning::mirror_shrink_bytes / word_bytes;
}

template <class Body>
void for_each_piece(size_t count, WorkerPool* helpers, Body body) {
  const auto job = [&](size_t index, unsigned) {
    for (size_t i = index * tuning::pieces_per_job; i < std::min(count, (index + 1) * tuning::pieces_per_job);
         ++i)
      body(i);
  };
  const size_t jobs = divide_up(count, tuning::pieces_per_job);
  if (helpers) return helpers->for_each(jobs, tuning::jobs_per_helper, job);
  for (size_t index = 0; index < jobs; ++index) job(index, 0);
}

// A card that is mostly stale is copied faster than it is picked from.
void count_slots(Piece& piece) {
  if (!piece.among || piece.words != 0) return;
  for (const uint64_t slots : piece.among->bits_of(piece.start)) piece.words += std::popcount(slots);
  if (piece.words <= RememberedSet::card_slots / 2) return;
  std::exchange(piece.among, nullptr)->clear_card(piece.start);
  piece.words = RememberedSet::card_slots;
}

// Others may be writing these words; stale_memory.hpp says why that does no harm.
void pack(const Piece& piece, Word* to) {
  if (!piece.among) {
    std::memcpy(to, piece.start, piece.words * word_bytes);
    return;
  }
  auto* offsets = reinterpret_cast<char*>(to + piece.words);
  uint16_t first = 0;
  for (uint64_t slots : piece.among->bits_of(piece.start)) {
    for (; slots; slots &= slots - 1, offsets += sizeof(uint16_t)) {
      const uint16_t offset = first + std::countr_zero(slots);
      *to++ = load_relaxed(piece.start[offset]);
      std::memcpy(offsets, &offset, sizeof offset);
    }
    first += 64;
  }
  piece.among->clear_card(piece.start);
}

}  // namespace

kernels::HeapView Mirror::view() const {
  return {words_, small_words_, reservation_.index_of(reservation_.large_part().top), reservation_.decoder()};
}

kernels::Link& Mirror::link() {
  if (!link_is_whole_) {
    link_.emplace(device_, tuning::staging_bytes);
    link_is_whole_ = device_.ok();
  }
  return *link_;
}

void Mirror::resize(Extent size) {
  gpu::Buffer<Word> words(device_, size.small + size.large);
  const gpu::Span<const Word> old = words_;
  device_.copy(words.span(), old.subspan(0, std::min(size.small, capacity().small)));
  device_.copy(words.span().subspan(size.small), old.subspan(small_words_, size.large));
  if (!device_.ok()) return;
  words_ = std::move(words);
  small_words_ = size.small;
}

// A large object's sizes lie before its header, so even a wrong vertex there needs some words below it.
bool Mirror::grow_to(Extent needed) {
  needed.small = std::max(needed.small, region_words);
  Extent size = capacity();
  if (needed.small <= size.small && needed.large <= size.large) return false;
  if (needed.small > size.small)
    size.small = with_slack(needed.small, reservation_.region_count() * region_words);
  if (needed.large > size.large) size.large = with_slack(needed.large, reservation_.large_part().words());
  resize(size);
  return true;
}

bool Mirror::shrink_to(Extent needed) {
  const Extent size = capacity();
  if (!is_far_too_large(size.small + size.large, needed.small + needed.large)) return false;
  resize(
      {with_slack(std::max(needed.small, region_words), size.small), with_slack(needed.large, size.large)});
  return true;
}

void Mirror::clear() {
  words_ = {};
  small_words_ = 0;
}

void Mirror::send_some(std::vector<Piece>& pieces, size_t most, WorkerPool* helpers) {
  const size_t candidates = std::min(most, pieces.size());
  const auto piece = pieces.rbegin();
  for_each_piece(candidates, helpers, [&](size_t i) { count_slots(piece[i]); });

  const std::span<Word> outbox = link().outbox();
  if (outbox.empty()) return pieces.clear();
  const kernels::HeapView heap = view();
  auto* parcels = reinterpret_cast<Parcel*>(outbox.data());
  size_t count = 0, contents = 0;
  for (; count < candidates; ++count) {
    const Parcel parcel{.to = heap.vertex_at(reservation_.index_of(piece[count].start)),
                        .at = static_cast<uint32_t>(contents),
                        .count = static_cast<uint16_t>(piece[count].words),
                        .scattered = piece[count].among != nullptr};
    if ((count + 1) * Parcel::own_words + contents + parcel.content_words() > outbox.size()) break;
    parcels[count] = parcel;
    contents += parcel.content_words();
  }

  for_each_piece(count, helpers, [&](size_t i) {
    parcels[i].at += count * Parcel::own_words;
    pack(piece[i], outbox.data() + parcels[i].at);
  });
  link().deliver(count, count * Parcel::own_words + contents, words_);
  pieces.resize(pieces.size() - count);
}

}  // namespace jackdaw
