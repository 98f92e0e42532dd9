#include "gc/roots/handles.hpp"

#include <algorithm>
#include <bit>

#include "gc/base/error.hpp"

namespace jackdaw {

void Handles::make_dirty(Chunk& chunk) {
  if (chunk.dirty) return;
  dirty_.push_back(&chunk);
  store_relaxed(chunk.dirty, true);
}

// A chunk that moves in among those that the snapshot has is copied as a dirty one.
void Handles::move_to(Chunk& chunk, size_t place) {
  Chunk& other = *chunks_[place];
  std::swap(chunks_[chunk.place], chunks_[place]);
  std::swap(chunk.place, other.place);
  if (is_copying_ && (chunk.place < copied_) != (other.place < copied_))
    make_dirty(chunk.place < copied_ ? chunk : other);
}

jd_value* Handles::create(jd_value value) {
  if (full_ == chunks_.size()) {
    dirty_.reserve(std::bit_ceil(chunks_.size() + 1));
    chunks_.emplace_back(std::make_unique<Chunk>())->place = full_;
    account_ += chunk_bytes;
  }
  Chunk& chunk = *chunks_[full_];
  const auto bits = std::ranges::find_if(chunk.in_use, [](uint64_t word) { return ~word != 0; });
  jd_value& handle = chunk.slots[(bits - chunk.in_use.begin()) * 64 + std::countr_one(*bits)];
  *bits |= *bits + 1;
  full_ += ++chunk.used == chunk.slots.size();
  return &(handle = value);
}

void Handles::destroy(jd_value* handle, const char* call) noexcept {
  const auto address = reinterpret_cast<jd_value>(handle);
  if (std::exchange(*handle, address) == address)
    fatal("%s: %p is freed twice", call, static_cast<void*>(handle));
  Chunk& chunk = chunk_of(handle);
  const size_t slot = handle - chunk.slots.data();
  chunk.in_use[slot / 64] ^= uint64_t{1} << slot % 64;
  if (chunk.used-- == chunk.slots.size()) move_to(chunk, --full_);
  free_if_empty(chunk);
}

// The last open one stays, for the next handle.
void Handles::free_if_empty(Chunk& chunk) {
  if (chunk.used != 0 || chunk.dirty || chunks_.size() == full_ + 1) return;
  move_to(chunk, chunks_.size() - 1);
  chunks_.pop_back();
  copied_ = std::min(copied_, chunks_.size());
  account_ -= chunk_bytes;
}

void Handles::add_to(Vector<Slots>& roots, Chunk& chunk) {
  if (chunk.used > tuning::sparse_handles) {
    roots.emplace_back(chunk.slots);
    return;
  }
  for (size_t word = 0; word < chunk.in_use.size(); ++word)
    for (uint64_t bits = chunk.in_use[word]; bits; bits &= bits - 1)
      roots.emplace_back(&chunk.slots[word * 64 + std::countr_zero(bits)], 1);
}

void Handles::add_to(Vector<Slots>& roots) const {
  for (const auto& chunk : std::span(chunks_).first(full_)) roots.emplace_back(chunk->slots);
  for (const auto& chunk : std::span(chunks_).subspan(full_)) add_to(roots, *chunk);
}

void Globals::add_to(jd_collection kind, Vector<Slots>& roots) const {
  if (kind == JD_FULL) return Handles::add_to(roots);
  for (Chunk* chunk : dirty_) Handles::add_to(roots, *chunk);
}

// An empty chunk waits for the snapshot. Freeing it could move an uncopied one, which this loop would then
// clean, in among those that the snapshot has.
void Globals::after_collection() {
  for (size_t next = dirty_.size(); next-- > 0;) {
    Chunk& chunk = *dirty_[next];
    if (is_copying_ && chunk.used == 0) continue;
    if (std::ranges::any_of(chunk.slots, [&](jd_value value) { return reservation_.may_be_young(value); }))
      continue;
    chunk.dirty = false;
    dirty_[next] = dirty_.back();
    dirty_.pop_back();
    free_if_empty(chunk);
  }
}

void Globals::begin_copying() {
  is_copying_ = true;
  copied_ = 0;
}

// The dirty chunks have been charged to the nursery. If they took from the budget, they could use it all up.
bool Globals::copy_some(RootCopy& copy) {
  const size_t budget = copy.budget;
  for (const Chunk* chunk : dirty_)
    if (chunk->place < copied_) copy.add(chunk->slots);
  copy.budget = budget;
  for (; copied_ < chunks_.size() && copy.budget != 0; ++copied_) copy.add(chunks_[copied_]->slots);
  return copied_ == chunks_.size();
}

}  // namespace jackdaw
