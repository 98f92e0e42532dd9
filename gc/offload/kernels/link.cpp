#include "gc/offload/kernels/link.hpp"

#include <jackdaw/gpu/simt/launch.hpp>

namespace jackdaw::kernels {
namespace {

// A warp takes a parcel at a time.
struct Unpack {
  gpu::Span<const Parcel> parcels;
  gpu::Span<const uint64_t> words;
  gpu::Span<uint64_t> to;

  JACKDAW_DEVICE void operator()() const {
    for (size_t index = gpu::grid_warp_index(); index < parcels.size(); index += gpu::grid_warps()) {
      const Parcel parcel = parcels[index];
      for (uint32_t i = gpu::lane_index(); i < parcel.count; i += gpu::warp_size) {
        const uint32_t offset =
            parcel.scattered ? static_cast<uint16_t>(words[parcel.at + parcel.count + i / 4] >> i % 4 * 16)
                             : i;
        to[parcel.to + offset] = words[parcel.at + i];
      }
    }
  }
};

// The stores to a slot bid for it with their indices, in the slot itself.
struct ApplyStores {
  enum Pass { clear, bid, concede, write };
  gpu::Span<Store> stores;
  HeapView mirror;
  Pass pass;

  JACKDAW_DEVICE void operator()(size_t i) const {
    const Vertex slot = mirror.vertex_at(stores[i].heap_word);
    if (slot == no_vertex) return;
    if (pass == clear) gpu::atomic_store(mirror.words[slot], 0);
    if (pass == bid) gpu::atomic_max(mirror.words[slot], i);
    if (pass == concede && mirror.words[slot] != i) stores[i].heap_word = no_vertex;
    if (pass == write) mirror.words[slot] = stores[i].value;
  }
};

struct Gather {
  gpu::Span<const Chunk> table;
  uint32_t row_chunks;
  gpu::Span<const uint32_t> rows;
  gpu::Span<Chunk> to;

  JACKDAW_DEVICE void operator()(uint32_t i) const {
    to[i] = table[size_t{rows[i / row_chunks]} * row_chunks + i % row_chunks];
  }
};

}  // namespace

Link::Link(gpu::Context& context, size_t bytes)
    : context_(context),
      staging_{{{context, bytes}, {context, bytes}}},
      box_(context, bytes / sizeof(Chunk)) {}

template <class T>
gpu::Span<T> Link::upload(size_t count) {
  const gpu::Span<T> arrived = box_.span().as<T>().subspan(0, count);
  staging_[turn_].upload(arrived);
  turn_ = 1 - turn_;
  return arrived;
}

void Link::deliver_parcels(size_t parcels, size_t words, gpu::Span<uint64_t> to) {
  const gpu::Span<uint64_t> arrived = upload<uint64_t>(words);
  const Unpack kernel{arrived.as<const Parcel>().subspan(0, parcels), arrived, to};
  gpu::launch(context_, gpu::resident_blocks(context_, kernel, parcels * gpu::warp_size), kernel);
}

void Link::deliver_stores(size_t stores, const HeapView& mirror) {
  const gpu::Span<Store> arrived = upload<Store>(stores);
  for (const auto pass : {ApplyStores::clear, ApplyStores::bid, ApplyStores::concede, ApplyStores::write})
    gpu::for_each(context_, stores, ApplyStores{arrived, mirror, pass});
}

void Link::fetch(gpu::Span<const Chunk> table, size_t row_chunks, std::span<const uint32_t> rows,
                 const Use& use) {
  const gpu::Buffer<uint32_t> listed(context_, rows);
  if (!context_.ok()) return;
  const size_t batch_rows = box_.size() / row_chunks, batches = gpu::divide_up(rows.size(), batch_rows);
  const auto rows_of = [&](size_t batch) { return listed.span().subspan(batch * batch_rows, batch_rows); };
  const auto request = [&](size_t batch) {
    if (batch == batches) return;
    const gpu::Span<Chunk> leaving = box_.span().subspan(0, rows_of(batch).size() * row_chunks);
    gpu::for_each(context_, leaving.size(),
                  Gather{table, static_cast<uint32_t>(row_chunks), rows_of(batch), leaving});
    staging_[batch % 2].download(leaving);
  };

  request(0);
  for (size_t batch = 0; batch < batches; ++batch) {
    request(batch + 1);
    const std::span<const Chunk> contents = staging_[batch % 2].host<Chunk>();
    if (contents.empty()) return;
    use(rows.subspan(batch * batch_rows, rows_of(batch).size()), contents.data());
  }
}

}  // namespace jackdaw::kernels
