// The device's copy of the heap, and the way to and from it.
#pragma once

#include "gc/offload/kernels/heap_view.hpp"
#include "gc/offload/kernels/link.hpp"
#include "gc/offload/stale_memory.hpp"
#include "gc/offload/tuning.hpp"
#include "gc/scheduler/worker_pool.hpp"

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

  // Sends and removes at most `most` of the last pieces, or drops all if the device has failed. `helpers` may
  // be null.
  void send_some(std::vector<Piece>& pieces, size_t most, WorkerPool* helpers);

  // Calls `use(row, items)`, on any worker, for the listed rows of a table on the device.
  template <class T, class Use>
  void fetch(gpu::Span<T> table, size_t row_items, std::span<const uint32_t> rows, WorkerPool& helpers,
             Use use) {
    const size_t row_chunks = row_items * sizeof(T) / sizeof(kernels::Chunk);
    link().fetch(
        {reinterpret_cast<const kernels::Chunk*>(table.data()), table.size_bytes() / sizeof(kernels::Chunk)},
        row_chunks, rows, [&](std::span<const uint32_t> some, const kernels::Chunk* contents) {
          helpers.for_each(
              some.size(), tuning::jobs_per_helper * tuning::pieces_per_job, [&](size_t i, unsigned) {
                use(some[i], std::span(reinterpret_cast<const T*>(contents + i * row_chunks), row_items));
              });
        });
  }

  // Slow the first time, as it pins memory.
  kernels::Link& link();

 private:
  Extent capacity() const { return {small_words_, words_.size() - small_words_}; }
  void resize(Extent size);

  gpu::Context& device_;
  const Reservation& reservation_;
  std::optional<kernels::Link> link_;
  bool link_is_whole_ = false;
  gpu::Buffer<Word> words_;
  size_t small_words_ = 0;
};

}  // namespace jackdaw
