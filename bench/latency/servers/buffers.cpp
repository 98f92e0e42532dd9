// buffers: a table of byte buffers from 32 bytes to 1 MiB, replaced at random by others of any size.

#include <bit>
#include <cstring>

#include "bench/latency/servers/server.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kReplacements = 3;
constexpr int kDoublings = 14;

// Each doubling of the size is half as likely, so each holds about as many bytes.
size_t size_for(uint64_t stamp) {
  const size_t least = size_t{32} << std::countr_zero(stamp | 1 << kDoublings);
  return least + (stamp >> 32 & (least - 1));
}

uint8_t byte_for(uint64_t stamp) { return stamp >> 56; }

class Buffers final : public Server {
 public:
  Buffers(mutator* m, uint64_t records) : m_(m), table_(m), records_(records) {
    table_[0] = allocate(m, records, 0);
    Random random;
    for (uint64_t index = 0; index < records; ++index) replace(index, random.next());
  }

  uint64_t serve(Random& random) override {
    uint64_t sum = 0;
    for (int i = 0; i < kReplacements; ++i) {
      const uint64_t index = below(random, records_);
      sum += read(index);
      replace(index, random.next());
    }
    return respond(m_, sum);
  }

  void check() const override {
    uint64_t total = 0;
    for (uint64_t index = 0; index < records_; ++index) total += read(index);
    require(total == total_);
  }

 private:
  void replace(uint64_t index, uint64_t stamp) {
    Roots<1> buffer(m_);
    buffer[0] = allocate(m_, 0, size_for(stamp));
    std::memset(raw(buffer[0], 0), byte_for(stamp), size_for(stamp));
    const ref record = allocate(m_, 1, sizeof stamp);
    fill(record, 0, buffer[0]);
    *words_of(record, 1) = stamp;
    const ref old = load(table_[0], index);
    total_ += stamp - (old ? *words_of(old, 1) : 0);
    store(m_, table_[0], index, record);
  }

  uint64_t read(uint64_t index) const {
    const ref record = load(table_[0], index);
    const uint64_t stamp = *words_of(record, 1);
    const auto* bytes = static_cast<const uint8_t*>(raw(load(record, 0), 0));
    require(bytes[0] == byte_for(stamp) && bytes[size_for(stamp) - 1] == byte_for(stamp));
    return stamp;
  }

  mutator* m_;
  Roots<1> table_;
  uint64_t records_;
  uint64_t total_ = 0;  // of the stamps in the table
};

}  // namespace

std::unique_ptr<Server> make_buffers(mutator* m, uint64_t items) {
  return std::make_unique<Buffers>(m, items);
}

}  // namespace jackdaw::bench
