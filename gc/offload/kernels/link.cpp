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

void Link::deliver(size_t parcels, size_t words, gpu::Span<uint64_t> to) {
  void* box = box_.span().data();
  const gpu::Span<uint64_t> arrived(static_cast<uint64_t*>(box), words);
  staging_[turn_].upload(arrived);
  turn_ = 1 - turn_;
  const Unpack kernel{{static_cast<const Parcel*>(box), parcels}, arrived, to};
  gpu::launch(context_, gpu::resident_blocks(context_, kernel, parcels * gpu::warp_size), kernel);
}

void Link::gather(gpu::Span<const Chunk> table, gpu::Span<const uint32_t> rows, gpu::Span<Chunk> to) {
  gpu::for_each(context_, to.size(), Gather{table, static_cast<uint32_t>(to.size() / rows.size()), rows, to});
}

void Link::fetch(size_t row_chunks, std::span<const uint32_t> rows, const Make& make, const Use& use) {
  const gpu::Buffer<uint32_t> listed(context_, rows);
  if (!context_.ok()) return;
  const size_t batch_rows = box_.size() / row_chunks, batches = gpu::divide_up(rows.size(), batch_rows);
  const auto rows_of = [&](size_t batch) { return listed.span().subspan(batch * batch_rows, batch_rows); };
  const auto request = [&](size_t batch) {
    if (batch == batches) return;
    const gpu::Span<Chunk> leaving = box_.span().subspan(0, rows_of(batch).size() * row_chunks);
    make(rows_of(batch), leaving);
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
