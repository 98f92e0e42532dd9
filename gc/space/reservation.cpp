#include "gc/space/reservation.hpp"

#include <algorithm>
#include <new>

namespace jackdaw {
namespace {

// The rotation tells only one tag, in the low three bits, from the others.
jd_decoder make_decoder(const Options& options, const Mapping& memory) {
  const bool rotation_suffices = options.ref_tags.size() == 1 && !(options.ref_mask & 8);
  const uint64_t listed = rotation_suffices ? 0 : options.ref_mask & low_tag_mask;
  uint64_t low_tags = 0;
  for (uint64_t low = 0; low < 64; ++low)
    for (const uint64_t tag : options.ref_tags) low_tags |= uint64_t{((low ^ tag) & listed) == 0} << low;
  return {.mask = (options.ref_mask & ~listed) | options.address_bits(),
          .origin = reinterpret_cast<uintptr_t>(memory.start()) | (options.ref_tags[0] & ~listed),
          .words = memory.bytes() / word_bytes,
          .low_tags = low_tags};
}

}  // namespace

Reservation::Reservation(const Options& options, size_t large_bytes)
    : memory_(round_up(options.max_heap, huge_page_bytes) + round_up(large_bytes, huge_page_bytes),
              Pages::huge, Access::closed),
      region_count_(options.max_heap / region_bytes),
      ref_tag_(options.ref_tags[0]),
      decoder_(make_decoder(options, memory_)),
      generations_(words() / region_words),
      open_{Span{base(), base()}, Span{large_part().top, large_part().top}} {}

bool Reservation::open(Span memory) {
  return memory_.open(index_of(memory.top) * word_bytes, memory.words() * word_bytes) &&
         std::ranges::all_of(tables_, [&](SideTable* table) { return table->open(memory); });
}

// It opens more than is asked if it can, since the calls hold up every thread that takes a page fault.
bool Reservation::open_through(const Word* last) {
  if (is_open(last)) return true;
  const bool large = last >= large_part().top;
  Span& opened = open_[large];
  const size_t part_words = (large ? large_part().end : large_part().top) - opened.top;
  const size_t needed = last + 1 - opened.top;
  for (const size_t slack :
       {std::max(needed / tuning::opening_divisor, tuning::opening_bytes / word_bytes), 0UL}) {
    Word* end = opened.top + std::min(round_up(needed + slack, huge_page_bytes / word_bytes), part_words);
    if (!open({opened.end, end})) continue;
    store_relaxed(opened.end, end);
    return true;
  }
  return false;
}

SideTable::SideTable(const Reservation& reservation, size_t bytes_per_region, Covers covers, Pages pages)
    : reservation_(reservation),
      bytes_per_region_(bytes_per_region),
      covers_(covers),
      pages_(pages),
      memory_(reservation.region_of(covers == Covers::regions ? reservation.large_part().top
                                                              : reservation.large_part().end) *
                  bytes_per_region,
              pages, Access::closed) {
  if (const std::span large = entries_of(reservation.large_part()); pages == Pages::huge)
    forbid_huge_pages(large.data(), large.size());
  for (const Span opened : reservation.open_)
    if (!open(opened)) throw std::bad_alloc();
  reservation.tables_.push_back(this);
}

std::span<char> SideTable::entries_of(Span memory) const {
  if (covers_ == Covers::regions && memory.top >= reservation_.large_part().top) return {};
  const size_t first = divide_up(reservation_.index_of(memory.top) * bytes_per_region_, region_words),
               end = reservation_.index_of(memory.end) * bytes_per_region_ / region_words;
  return {memory_.start() + first, saturating_minus(end, first)};
}

bool SideTable::open(Span memory) {
  const std::span entries = entries_of(memory);
  return entries.empty() || memory_.open(entries.data() - memory_.start(), entries.size());
}

void SideTable::commit(Span memory) const {
  const std::span entries = entries_of(memory);
  commit_pages(entries.data(), entries.size());
}

void SideTable::allow_huge(Span memory) const {
  const std::span entries = entries_of(memory);
  if (is_huge(memory)) allow_huge_pages(entries.data(), entries.size());
}

void SideTable::release(Span memory) const {
  const std::span entries = entries_of(memory);
  (is_huge(memory) ? release_huge_pages : release_pages)(entries.data(), entries.size());
}

}  // namespace jackdaw
