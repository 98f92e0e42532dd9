// The SIMT layer's collectives and scan, and the faults that the emulator must catch.
#include <algorithm>
#include <numeric>

#include "tests/gpu/simt_kernels.hpp"
#include "tests/gpu/support.hpp"

namespace jackdaw::gpu {
namespace {

class Simt : public OnEachBackend {};
JACKDAW_ON_EACH_BACKEND(Simt);

Collectives expected_collectives(const Words& in, size_t thread) {
  const auto warp = in.begin() + thread / 32 * 32, block = in.begin() + thread / 256 * 256,
             own = in.begin() + thread;
  Collectives expected{0,
                       warp[(thread + 1) % 32],
                       0,
                       std::reduce(warp, own),
                       std::reduce(warp, warp + 32),
                       std::reduce(block, own),
                       std::reduce(block, block + 256)};
  for (uint32_t lane = 0; lane < 32; ++lane) {
    expected.odd_lanes |= warp[lane] % 2 << lane;
    expected.same_low_bits |= uint32_t{warp[lane] % 8 == *own % 8} << lane;
  }
  return expected;
}

TEST_P(Simt, CollectivesMatchTheirDefinitions) {
  const Words in = random_words(9 * 256, 1000);
  const Buffer<Collectives> out(context(), in.size());
  run_collectives(context(), upload(in), out);
  const std::vector<Collectives> seen = out.to_host();
  ASSERT_EQ(seen.size(), in.size());
  for (size_t thread = 0; thread < in.size(); ++thread) {
    ASSERT_EQ(seen[thread], expected_collectives(in, thread)) << thread;
  }
}

TEST_P(Simt, ScansInPlace) {
  std::vector<size_t> sizes(edge_sizes.begin(), edge_sizes.end());
  sizes.push_back(scaled(50'001, 5'000'001));
  for (const size_t size : sizes) {
    Words words = random_words(size, 100);
    const Buffer<uint32_t> buffer = upload(words);
    scan(context(), buffer, buffer);
    std::exclusive_scan(words.begin(), words.end(), words.begin(), 0U);
    ASSERT_EQ(buffer.to_host(), words) << size;
  }
}

TEST_P(Simt, ScansWideValuesAndAppendsTheTotal) {
  for (const size_t size : edge_sizes) {
    const Words narrow = random_words(size, UINT32_MAX);
    const std::vector<uint64_t> in(narrow.begin(), narrow.end());
    std::vector<uint64_t> expected(size + 1);
    std::partial_sum(in.begin(), in.end(), expected.begin() + 1);
    const Buffer<uint64_t> out(context(), size + 1);
    scan(context(), Buffer<uint64_t>(context(), in), out);
    ASSERT_EQ(out.to_host(), expected) << size;
  }
}

void expect_clean_run(Context& context) {
  const Buffer<uint32_t> out(context, 256);
  run_planted(context, Fault::none, out);
  Words expected(256);
  for (uint32_t t = 0; t < 256; ++t) expected[t] = 255 - (t ^ 1);
  EXPECT_EQ(out.to_host(), expected) << context.status().message;
}

TEST_P(Simt, BarriersOrderSharedMemory) { expect_clean_run(context()); }

// Under every seed, and the context works again afterwards.
void expect_caught(Fault fault, Error error, std::string_view phrase) {
  for (uint64_t seed = 0; seed < 5; ++seed) {
    Context context({.backend = Backend::emulated, .seed = seed, .emulated_blocks = 2});
    run_planted(context, fault, Buffer<uint32_t>(context, 256));
    const Status status = context.recover();
    EXPECT_EQ(status.error, error) << status.message;
    EXPECT_NE(status.message.find(phrase), std::string::npos) << status.message;
    expect_clean_run(context);
  }
}

TEST(Emulator, CatchesMissingBarriers) {
  expect_caught(Fault::missing_block_barrier, Error::race, "no barrier");
  expect_caught(Fault::missing_warp_barrier, Error::race, "no barrier");
  expect_caught(Fault::missing_barrier_before_reuse, Error::race, "no barrier");
}

TEST(Emulator, CatchesOverruns) {
  expect_caught(Fault::buffer_overrun, Error::overrun,
                "index 256 in a buffer of 256, in thread 255 of block 0");
  expect_caught(Fault::shared_overrun, Error::overrun, "index 256 in a shared array of 256");
  expect_caught(Fault::undeclared_shared_memory, Error::overrun, "1028 bytes of shared memory, of 1024");
}

TEST(Emulator, CatchesDeadlocks) {
  expect_caught(Fault::divergent_barrier, Error::deadlock, "1 have ended, 255 are at a block barrier");
  expect_caught(Fault::divergent_vote, Error::deadlock, "31 are at a warp vote");
  expect_caught(Fault::flag_never_set, Error::deadlock, "256 poll memory");
  expect_caught(Fault::waits_for_absent_blocks, Error::deadlock, "1 blocks cannot start");
  expect_caught(Fault::grid_barrier_in_plain_launch, Error::deadlock, "launch_resident");
}

Words arrivals(uint64_t seed) {
  Context context({.backend = Backend::emulated, .seed = seed});
  const Buffer<uint32_t> order(context, 10 * 256);
  record_arrivals(context, order);
  EXPECT_EQ(context.counters().atomics, order.size());
  EXPECT_EQ(context.counters().words_moved, 2 * order.size());
  EXPECT_EQ(context.counters().launches, 1U);
  return order.to_host();
}

TEST(Emulator, TheSeedDecidesTheSchedule) {
  Words first = arrivals(1), second = arrivals(2);
  EXPECT_EQ(first, arrivals(1));
  EXPECT_NE(first, second);
  std::ranges::sort(first);
  std::ranges::sort(second);
  EXPECT_EQ(first, second);
  EXPECT_EQ(std::ranges::adjacent_find(first), first.end());
}

}  // namespace
}  // namespace jackdaw::gpu
