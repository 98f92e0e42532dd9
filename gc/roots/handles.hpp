// Roots that belong to the heap, in chunks that never move. A freed one holds its own address, which
// is outside the heap. The caller holds the heap's lock.
#pragma once

#include <bit>
#include <memory>
#include <vector>

#include "gc/base/error.hpp"
#include "gc/object/object.hpp"

namespace jackdaw {

class Handles {
 public:
  jd_value* create(jd_value value) {
    if (free_.empty()) add_chunk();
    jd_value* handle = free_.back();
    free_.pop_back();
    ++chunk_of(handle).used;
    *handle = value;
    return handle;
  }

  void destroy(jd_value* handle) noexcept {
    const auto freed = reinterpret_cast<jd_value>(handle);
    if (std::exchange(*handle, freed) == freed)
      fatal("jd_handle_free: the handle %p is freed twice", static_cast<void*>(handle));
    --chunk_of(handle).used;
    free_.push_back(handle);  // add_chunk made room
  }

  void add_to(std::vector<Slots>& roots) const {
    for (const auto& chunk : chunks_)
      if (chunk->used != 0) roots.emplace_back(chunk->slots);
  }

 private:
  static constexpr size_t chunk_bytes = 2 * KiB;

  struct alignas(chunk_bytes) Chunk {
    size_t used;
    jd_value slots[chunk_bytes / word_bytes - 1];
  };

  static Chunk& chunk_of(jd_value* handle) {
    return *reinterpret_cast<Chunk*>(reinterpret_cast<uintptr_t>(handle) / chunk_bytes * chunk_bytes);
  }

  void add_chunk() {
    free_.reserve(std::bit_ceil((chunks_.size() + 1) * chunk_bytes / word_bytes));
    Chunk& chunk = *chunks_.emplace_back(std::make_unique<Chunk>());
    for (size_t slot = std::size(chunk.slots); slot-- > 0;) free_.push_back(&chunk.slots[slot]);
  }

  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::vector<jd_value*> free_;
};

}  // namespace jackdaw
