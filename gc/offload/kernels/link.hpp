// Carries many small pieces of memory between host and device in a few large copies.
//
// The host fills or reads one pinned buffer while the other is on the bus. On the device a kernel scatters
// what arrives, or gathers what leaves, so the cost does not depend on how the pieces lie.
#pragma once

#include <jackdaw/gpu/simt/buffer.hpp>

#include <array>
#include <functional>

#include "gc/offload/kernels/heap_view.hpp"

namespace jackdaw::kernels {

// An outbox starts with these, and goes on with their contents.
struct Parcel {
  uint64_t to;  // an index in the destination
  uint32_t at;  // an index in the outbox
  uint16_t count;
  uint16_t scattered;  // if so, the words are followed by their 16-bit offsets from `to`

  static constexpr size_t own_words = 2;
  size_t content_words() const { return count + (scattered ? (count + 3) / 4 : 0); }
};
static_assert(sizeof(Parcel) == Parcel::own_words * sizeof(uint64_t));

struct Store {
  uint64_t heap_word, value;
};

// The widest load and store.
struct alignas(16) Chunk {
  unsigned char bytes[16];
};

class Link {
 public:
  Link(gpu::Context& context, size_t bytes);

  // Empty if the context has failed.
  template <class T>
  std::span<T> outbox() {
    return staging_[turn_].host<T>();
  }

  // Each sends the start of the outbox, without waiting. Of the stores to one slot the last counts, and those
  // beyond the mirror's end are dropped.
  void deliver_parcels(size_t parcels, size_t words, gpu::Span<uint64_t> to);
  void deliver_stores(size_t stores, const HeapView& mirror);

  // Calls `use` with a few of `rows` at a time, and with their contents, end to end. Waits for the device.
  using Use = std::function<void(std::span<const uint32_t> rows, const Chunk* contents)>;
  void fetch(gpu::Span<const Chunk> table, size_t row_chunks, std::span<const uint32_t> rows, const Use& use);

 private:
  template <class T>
  gpu::Span<T> upload(size_t count);

  gpu::Context& context_;
  std::array<gpu::Staging, 2> staging_;
  gpu::Buffer<Chunk> box_;  // the device's end; one serves, since the device takes its work in order
  size_t turn_ = 0;
};

}  // namespace jackdaw::kernels
