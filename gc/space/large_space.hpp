// Large objects. They start young, and become old where they are when they survive a second time.
//
// Their part of the reservation is several times `max-heap`, and only memory in use is charged, so holes cost
// address space alone. Only when no hole is long enough does a full collection slide them together. Free
// memory is warm (committed, with old contents) or cold (zero). The caller locks.
#pragma once

#include "gc/base/function_ref.hpp"
#include "gc/space/extents.hpp"
#include "gc/space/snapshot_map.hpp"

namespace jackdaw {

class LargeSpace {
 public:
  static constexpr size_t size_words = 2;  // before the header

  // Memory for one object that is charged, but is not an object yet.
  struct Block {
    Word* start = nullptr;
    size_t words = 0;
    bool zeroed = false;
    size_t header_offset = size_words;
  };
  struct Request {
    jd_type type;
    size_t slots, raw_bytes;
    bool pinned;
  };
  struct Move {
    Word *from, *to;
  };

  // A large object's sizes are not in its header, which leaves room for these. Every old one is aged.
  static constexpr Word pinned_flag = 1 << JD_HEADER_RAW_SHIFT, aged_flag = 2 << JD_HEADER_RAW_SHIFT;

  // For a header that the running minor collection has claimed.
  static bool stays_young(Word header) { return jd_header_is_large(header) && !(header & aged_flag); }

  // Has the next minor collection promote it, or all of them, if it survives.
  static void age(Word* object) { std::atomic_ref(*object).fetch_or(aged_flag, std::memory_order_relaxed); }
  void age_all() const { std::ranges::for_each(young_, age); }

  LargeSpace(const Options& options, Reservation& reservation, const Marks& marks,
             const SnapshotMap& snapshot);

  static size_t block_words(size_t object_words) {
    return round_up(size_words + object_words, granule_words);
  }

  // Its start is null if no hole is long enough, or the system refuses the memory.
  Block reserve(size_t words);

  // For a block that has `alignment` bytes to spare: places the object so that its raw bytes start at a
  // multiple of that, and frees the rest.
  void align(Block& block, const Request& request, size_t alignment);

  bool has_warm_block(size_t bytes) const { return warm_.longest() * word_bytes >= bytes; }

  // Makes a zeroed block a young object.
  Word* adopt(Block block, const Request& request);

  // For a block that will never be adopted.
  void give_back(Span block);

  // After a minor collection: frees the objects that it has not claimed, ages the others, and calls
  // `promoted` for those that had aged already.
  void sweep_young(FunctionRef<void(Word*)> promoted);

  // For a tenure, before sweep_young.
  void make_young_old() const;

  // After a full collection has marked: frees the objects without a mark, and makes the others old.
  void sweep_all();

  // A cycle sweeps the objects that were old at its snapshot, a few at a time. sweep_some is false once
  // nothing is left. It clears the marks of these, and of those that were young or made since.
  void take_snapshot();
  bool sweep_some(FunctionRef<void(Word*)> before_freeing = {});
  void abandon_cycle();

  // Moves each object that is not `held` down over the free memory before it, which must all be cold. Lists
  // the moves in address order. Throws std::bad_alloc before it has moved anything.
  Vector<Move> slide(FunctionRef<bool(const Word*)> held);

  // Warm memory for the caller to zero and return. released() gives the hole that it has become part of.
  Span take_to_release(size_t most_words);
  Span released(Span memory);

  // With `stacks=conservative`. Null if the address lies in no object.
  Word* object_around(const Word* address) const;

  template <class Visit>
  void for_each(Visit visit) const {
    for (Word* object : old_) visit(object);
    for (Word* object : young_) visit(object);
  }
  const Deque<Word*>& marked_new() const { return marked_new_; }
  std::span<Word* const> young_objects() const { return young_; }

  size_t used_bytes() const { return used_words_ * word_bytes; }  // with what is being returned
  size_t young_bytes() const { return young_words_ * word_bytes; }
  size_t warm_bytes() const { return warm_.words() * word_bytes; }

  // The memory that has ever been in use.
  Span extent() const { return {reservation_.large_part().top, end_}; }

 private:
  class Freeing;

  static constexpr size_t granule_words = tuning::large_granule_bytes / word_bytes;
  static Span block_around(Word* object, size_t words);
  static Span block_of(Word* object) { return block_around(object, object_words(object)); }
  void mark_as_new(Word* object);
  void keep_warm(Span memory);

  Reservation& reservation_;
  const Marks& marks_;
  const SnapshotMap& snapshot_;
  bool poisons_, finds_objects_;
  Set<Word*> by_address_;  // only with `stacks=conservative`
  Extents warm_, cold_;
  Vector<Word*> young_;
  Deque<Word*> old_;
  size_t unswept_ = 0;       // the first so many of old_
  Deque<Word*> marked_new_;  // even if they have died: a marker's task may still lead there
  size_t used_words_ = 0, young_words_ = 0;
  Word* end_;
};

// Zeroes heap memory, by returning its whole pages.
void release_and_zero(Span memory);

}  // namespace jackdaw
