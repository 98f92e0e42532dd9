// The host's end of the link: the workers pack stale memory for the device, and unpack what it has made.
#pragma once

#include "gc/offload/kernels/heap_view.hpp"
#include "gc/offload/kernels/link.hpp"
#include "gc/offload/stale_memory.hpp"
#include "gc/offload/tuning.hpp"
#include "gc/scheduler/worker_pool.hpp"

namespace jackdaw {

class Transfers {
 public:
  // `helpers` is null between pauses.
  Transfers(kernels::Link& link, WorkerPool* helpers) : link_(link), helpers_(helpers) {}

  // Sends and removes at most `most` of the last pieces, or drops all if the device has failed.
  void send_some(std::vector<Piece>& pieces, size_t most, const Reservation& reservation,
                 const kernels::HeapView& mirror) const;

  // Calls `use(row, items)`, on any worker, for the listed rows of a table on the device.
  template <class T, class Use>
  void fetch(gpu::Span<T> table, size_t row_items, std::span<const uint32_t> rows, Use use) const {
    const auto unpack = [&](std::span<const uint32_t> some, const kernels::Chunk* contents) {
      in_runs(some.size(), [&](size_t first, size_t end) {
        for (size_t i = first; i < end; ++i)
          use(some[i], std::span(reinterpret_cast<const T*>(contents) + i * row_items, row_items));
      });
    };
    link_.fetch(table.template as<const kernels::Chunk>(), row_items * sizeof(T) / sizeof(kernels::Chunk),
                rows, unpack);
  }

 private:
  // Cuts [0, count) into a few runs for each worker.
  void in_runs(size_t count, const std::function<void(size_t first, size_t end)>& body) const;

  kernels::Link& link_;
  WorkerPool* helpers_;
};

}  // namespace jackdaw
