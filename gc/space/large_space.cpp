#include "gc/space/large_space.hpp"

#include <algorithm>
#include <cstring>

namespace jackdaw {
namespace {

// Whatever lies between `to` and `from` is zero, and so is all that it leaves behind. Pages that were never
// written stay without memory.
void move_down(Span from, Word* to) {
  const size_t distance = from.top - to;
  for (Span piece{from.top, from.top}; piece.end != from.end;) {
    piece = {piece.end, std::min(piece.end + huge_page_bytes / word_bytes, from.end)};
    if (std::all_of(piece.top, piece.end, [](Word word) { return word == 0; })) continue;
    std::memmove(piece.top - distance, piece.top, piece.words() * word_bytes);
    release_and_zero({std::max(piece.top, piece.end - distance), piece.end});
  }
}

}  // namespace

void release_and_zero(Span memory) {
  const size_t edge = std::min(page_bytes() / word_bytes, memory.words());
  const auto is_aligned = [](const Word* word) {
    return reinterpret_cast<uintptr_t>(word) % page_bytes() == 0;
  };
  if (!is_aligned(memory.top)) std::fill_n(memory.top, edge, 0);
  if (!is_aligned(memory.end)) std::fill_n(memory.end - edge, edge, 0);
  release_huge_pages(memory.top, memory.words() * word_bytes);
}

// Neighbours are merged here first, since they tend to die together and `warm_` is slow.
class LargeSpace::Freeing {
 public:
  explicit Freeing(LargeSpace& space) : space_(space) {}
  Freeing(const Freeing&) = delete;
  Freeing& operator=(const Freeing&) = delete;
  ~Freeing() { flush(); }

  void add(Word* object) {
    const Span block = block_of(object);
    if (space_.poisons_) std::fill_n(block.top, JD_LARGE_OBJECT_BYTES / word_bytes, poison);
    space_.used_words_ -= block.words();
    space_.by_address_.erase(object);
    if (run_.end != block.top) {
      flush();
      run_.top = block.top;
    }
    run_.end = block.end;
  }

 private:
  void flush() {
    if (run_.top) space_.keep_warm(run_);
  }

  LargeSpace& space_;
  Span run_;
};

LargeSpace::LargeSpace(const Options& options, Reservation& reservation, const Marks& marks,
                       const SnapshotMap& snapshot)
    : reservation_(reservation),
      marks_(marks),
      snapshot_(snapshot),
      poisons_(options.poisons()),
      finds_objects_(options.is_conservative()),
      end_(reservation.large_part().top) {
  if (!cold_.add(reservation.large_part()).top) throw std::bad_alloc();
}

LargeSpace::Block LargeSpace::reserve(size_t words) {
  Block block{.start = warm_.take(words), .words = words};
  if (!block.start) {
    block = {.start = cold_.take(words), .words = words, .zeroed = true};
    if (!block.start) return {};
    if (!reservation_.open_through(block.start + words - 1)) {
      cold_.add({block.start, block.start + words});
      return {};
    }
  }
  used_words_ += words;
  end_ = std::max(end_, block.start + words);
  return block;
}

Span LargeSpace::block_around(Word* object, size_t words) {
  const size_t offset =
      reinterpret_cast<uintptr_t>(object - size_words) % tuning::large_granule_bytes / word_bytes;
  Word* start = object - size_words - offset;
  return {start, start + block_words(offset + words)};
}

void LargeSpace::align(Block& block, const Request& request, size_t alignment) {
  const auto raw = reinterpret_cast<uintptr_t>(block.start + size_words + 1 + request.slots);
  Word* object = block.start + size_words + (round_up(raw, alignment) - raw) / word_bytes;
  const Span kept = block_around(object, jd_words_for(request.slots, request.raw_bytes));
  for (const Span spare : {Span{block.start, kept.top}, Span{kept.end, block.start + block.words}})
    if (spare.words() != 0) (block.zeroed ? cold_ : warm_).add(spare);
  used_words_ -= block.words - kept.words();
  block = {kept.top, kept.words(), block.zeroed, static_cast<size_t>(object - kept.top)};
}

Word* LargeSpace::object_around(const Word* address) const {
  const auto next = by_address_.upper_bound(const_cast<Word*>(address));
  Word* object = next == by_address_.begin() ? nullptr : *std::prev(next);
  return object && address < object + object_words(object) ? object : nullptr;
}

void LargeSpace::mark_as_new(Word* object) {
  marked_new_.push_back(object);
  store_relaxed(marks_.of(object), make_mark(reservation_.index_of(object), SIZE_MAX));
}

Word* LargeSpace::adopt(Block block, const Request& request) {
  Word* object = block.start + block.header_offset;
  if (snapshot_.is_marking()) mark_as_new(object);
  if (finds_objects_) by_address_.insert(object);
  young_.push_back(object);
  young_words_ += block.words;
  object[-2] = request.slots;
  object[-1] = request.raw_bytes;
  object[0] = jd_header_make(request.type, JD_SLOTS_ESCAPE, 0) | (request.pinned ? pinned_flag : 0);
  reservation_.set_generation(reservation_.region_of(object), Generation::young);
  return object;
}

void LargeSpace::give_back(Span block) {
  used_words_ -= block.words();
  keep_warm(block);
}

void LargeSpace::keep_warm(Span memory) {
  if (!warm_.add(memory).top) release_and_zero(memory);
}

void LargeSpace::sweep_young(FunctionRef<void(Word*)> promoted) {
  Freeing dead(*this);
  for (const Word* object : young_)
    reservation_.set_generation(reservation_.region_of(object), Generation::old);
  young_words_ = 0;
  std::erase_if(young_, [&](Word* object) {
    if (says_young(object)) {
      dead.add(object);
    } else if (!stays_young(*object)) {
      old_.push_back(object);
      promoted(object);
    } else {
      store_relaxed(*object, *object | JD_HEADER_YOUNG | aged_flag);
      reservation_.set_generation(reservation_.region_of(object), Generation::young);
      young_words_ += block_of(object).words();
      return false;
    }
    return true;
  });
}

void LargeSpace::make_young_old() const {
  age_all();
  std::ranges::for_each(young_, make_old);
}

void LargeSpace::sweep_all() {
  make_young_old();
  sweep_young([](Word*) {});
  take_snapshot();
  while (sweep_some()) {
  }
}

void LargeSpace::take_snapshot() {
  for (Word* object : young_) mark_as_new(object);
  unswept_ = old_.size();
}

bool LargeSpace::sweep_some(FunctionRef<void(Word*)> before_freeing) {
  Freeing dead(*this);
  const size_t count = std::min(unswept_, tuning::large_objects_per_sweep);
  for (size_t i = 0; i < count; ++i) __builtin_prefetch(&marks_.of(old_[i]), 1);
  for (size_t i = 0; i < count; ++i, --unswept_) {
    Word* object = old_.front();
    old_.pop_front();
    if (Mark& mark = marks_.of(object)) {
      mark = 0;
      old_.push_back(object);
    } else {
      if (before_freeing) before_freeing(object);
      dead.add(object);
    }
  }
  for (size_t i = count; i < tuning::large_objects_per_sweep && !marked_new_.empty(); ++i) {
    marks_.of(marked_new_.back()) = 0;
    marked_new_.pop_back();
  }
  return unswept_ != 0 || !marked_new_.empty();
}

void LargeSpace::abandon_cycle() {
  for (; unswept_ > 0; --unswept_) marks_.of(old_[unswept_ - 1]) = 0;
  while (sweep_some()) {
  }
}

Vector<LargeSpace::Move> LargeSpace::slide(FunctionRef<bool(const Word*)> held) {
  Vector<Move> moves;
  moves.reserve(old_.size());
  std::ranges::sort(old_);
  for (Word*& object : old_) {
    if (*object & pinned_flag || held(object)) continue;
    const Span block = block_of(object), hole = cold_.take_ending_at(block.top);
    if (!hole.top) continue;
    move_down(block, hole.top);
    cold_.add({block.end - hole.words(), block.end});
    moves.push_back({object, object - hole.words()});
    auto entry = by_address_.extract(object);
    object -= hole.words();
    if (entry) entry.value() = object;
    by_address_.insert(std::move(entry));
  }
  return moves;
}

Span LargeSpace::take_to_release(size_t most_words) {
  if (warm_.words() == 0) return {};
  const Span memory = warm_.take_last(round_up(most_words, granule_words));
  used_words_ += memory.words();
  return memory;
}

Span LargeSpace::released(Span memory) {
  used_words_ -= memory.words();
  const Span hole = cold_.add(memory);
  return hole.top ? hole : memory;
}

}  // namespace jackdaw
