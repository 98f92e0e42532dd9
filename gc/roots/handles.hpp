// Roots that belong to the heap, in chunks that never move. A freed one holds its own address, which is
// outside the heap. The caller holds the heap's lock.
//
// Handles have no barrier, so every pause reads them all. Globals are the same with one: a write that a pause
// must see makes its chunk *dirty*, and pauses pass over the other chunks.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "gc/roots/root_copy.hpp"

namespace jackdaw {

class Handles {
 public:
  explicit Handles(ListAccount& account) : account_(account) {}

  // Throws std::bad_alloc.
  jd_value* create(jd_value value);
  void destroy(jd_value* handle, const char* call) noexcept;

  void add_to(Vector<Slots>& roots) const;
  size_t capacity() const { return chunks_.size() * chunk_bytes / word_bytes; }

 protected:
  static constexpr size_t chunk_bytes = 2 * KiB;

  struct alignas(chunk_bytes) Chunk {
    uint32_t place = 0, used = 0;  // its place in `chunks_`
    bool dirty = false;
    std::array<uint64_t, 4> in_use{};
    std::array<jd_value, chunk_bytes / word_bytes - 6> slots{};
  };

  static Chunk& chunk_of(const jd_value* handle) {
    return *reinterpret_cast<Chunk*>(round_down(reinterpret_cast<uintptr_t>(handle), chunk_bytes));
  }
  static void add_to(Vector<Slots>& roots, Chunk& chunk);
  void make_dirty(Chunk& chunk);
  void move_to(Chunk& chunk, size_t place);
  void free_if_empty(Chunk& chunk);

  ListAccount& account_;
  std::vector<std::unique_ptr<Chunk>> chunks_;  // the full ones first
  size_t full_ = 0;
  std::vector<Chunk*> dirty_;  // it has room for all
  size_t copied_ = 0;          // the first so many chunks are in the snapshot that is being prepared
  bool is_copying_ = false;
};

class Globals : public Handles {
 public:
  Globals(const Reservation& reservation, ListAccount& account)
      : Handles(account), reservation_(reservation) {}

  // Whether note_write must come before this write. It needs no lock.
  bool must_note(const jd_value* global, jd_value value) const {
    return (is_copying_ || reservation_.may_be_young(value)) && !load_relaxed(chunk_of(global).dirty);
  }
  void note_write(const jd_value* global) { make_dirty(chunk_of(global)); }

  void add_to(jd_collection kind, Vector<Slots>& roots) const;
  void after_collection();

  // These are as for pins.
  void begin_copying();
  bool copy_some(RootCopy& copy);
  void end_copying() { is_copying_ = false; }

  // For the verifier.
  template <class Visit>
  void for_each_clean(Visit visit) const {
    for (const auto& chunk : chunks_)
      if (!chunk->dirty) visit(Slots(chunk->slots));
  }

 private:
  const Reservation& reservation_;
};

}  // namespace jackdaw
