// Large objects. They never move, start young, and become old where they are.
//
// Their part of the reservation is several times `max-heap`, and only memory in use is charged, so holes cost
// address space alone. Free memory is warm (committed, with old contents) or cold (zero). The caller locks.
#pragma once

#include <functional>
#include <vector>

#include "gc/space/extents.hpp"
#include "gc/space/reservation.hpp"

namespace jackdaw {

class LargeSpace {
 public:
  // Memory for one object that is charged, but is not an object yet.
  struct Block {
    Word* start = nullptr;
    size_t words = 0;
    bool zeroed = false;
  };
  using Released = std::function<void(Span)>;

  static constexpr size_t size_words = 2;  // before the header

  LargeSpace(const Reservation& reservation, bool poisons);

  static size_t block_words(size_t object_words) {
    return round_up(size_words + object_words, tuning::large_granule_bytes / word_bytes);
  }

  // Its start is null if no hole is long enough.
  Block reserve(size_t words, const Released& released);

  // Makes a zeroed block a young object.
  Word* adopt(Block block, jd_type type, size_t slots, size_t raw_bytes);

  // Frees the objects that a minor collection left young. Returns the words of the others.
  size_t sweep_young();

  // Frees the objects that are not `live`, and makes the others old.
  void sweep(const std::function<bool(Word*)>& live);

  // Returns memory until at most `keep_words` are warm.
  void release(size_t keep_words, const Released& released);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto* objects : {&old_, &young_})
      for (Word* object : *objects) visit(object);
  }

  // A minor collection only appends to the old objects.
  std::span<Word* const> old_objects() const { return old_; }
  std::span<Word* const> young_objects() const { return young_; }

  size_t used_bytes() const { return used_words_ * word_bytes; }
  size_t young_bytes() const { return young_words_ * word_bytes; }
  size_t warm_bytes() const { return warm_.words() * word_bytes; }

  // The memory that has ever been in use.
  Span extent() const { return {reservation_.large_part().top, end_}; }

 private:
  void free_all(const std::vector<Word*>& objects);
  void forget_young();

  const Reservation& reservation_;
  bool poisons_;
  Extents warm_, cold_;
  std::vector<Word*> young_, old_;
  size_t used_words_ = 0, young_words_ = 0;
  Word* end_;
};

}  // namespace jackdaw
