// The device's copy of the heap: its memory, which grows and shrinks with the heap.
#pragma once

#include <jackdaw/gpu/simt/buffer.hpp>

#include "gc/offload/kernels/heap_view.hpp"
#include "gc/offload/stale_memory.hpp"

namespace jackdaw {

class Mirror {
 public:
  Mirror(gpu::Context& device, const Reservation& reservation) : device_(device), reservation_(reservation) {}

  // Valid until the mirror is resized.
  kernels::HeapView view() const;
  size_t bytes() const { return words_.span().size_bytes(); }

  // Each keeps what lies within `needed`, and says whether it resized the mirror.
  bool grow_to(Extent needed);
  bool shrink_to(Extent needed);
  void clear();

  // Sends the layouts, if any is new. A view must be taken afresh.
  void update_layouts();

 private:
  Extent capacity() const { return {small_words_, words_.size() - small_words_}; }
  void resize(Extent size);

  gpu::Context& device_;
  const Reservation& reservation_;
  gpu::Buffer<Word> words_;
  gpu::Buffer<uint8_t> raw_slots_;
  size_t small_words_ = 0;
};

}  // namespace jackdaw
