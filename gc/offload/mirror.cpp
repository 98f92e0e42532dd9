#include "gc/offload/mirror.hpp"

#include <algorithm>

#include "gc/offload/tuning.hpp"

namespace jackdaw {
namespace {

size_t with_slack(size_t words, size_t most) {
  return std::min(round_up(words + words / tuning::mirror_slack_divisor, region_words), most);
}

bool is_far_too_large(size_t words, size_t needed) {
  return words > needed * tuning::mirror_shrink_factor + tuning::mirror_shrink_bytes / word_bytes;
}

}  // namespace

kernels::HeapView Mirror::view() const {
  return {words_, small_words_, reservation_.index_of(reservation_.large_part().top), reservation_.decoder(),
          raw_slots_};
}

void Mirror::update_layouts() {
  const std::span table = reservation_.layouts.table();
  if (table.size() != raw_slots_.size()) raw_slots_ = gpu::Buffer<uint8_t>(device_, table);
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
  raw_slots_ = {};
  small_words_ = 0;
}

}  // namespace jackdaw
