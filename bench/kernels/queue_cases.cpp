// Each queue with one lane acting for its warp, beside its published per-thread form and a queue on one
// compare-and-swap.
#include <fmt/format.h>

#include "bench/kernels/cases.hpp"
#include "bench/kernels/queue_kernels.hpp"

namespace jackdaw::bench {
namespace {

// One thread wins each round of compare-and-swaps, so that queue's time grows with the square of the threads.
constexpr uint32_t kMostBlocksForCompareAndSwap = 16;
// Half of what a multiprocessor can hold, which every queue's kernel has the registers for.
constexpr uint32_t kBlocksPerMultiprocessor = 4;

void compare_queues(Testbed& testbed, const char* queue, QueueKind kind, uint32_t blocks) {
  const std::string name = fmt::format("{}/{}-threads", queue, blocks * kQueueBlockThreads);
  if (!testbed.wants(name)) return;
  gpu::Context& context = testbed.context();
  Words expected = {0};
  for (uint32_t item = 0; item < blocks * kQueueBlockThreads * kQueueRounds; ++item)
    expected[0] += fingerprint(item);

  const gpu::Buffer<uint32_t> sum(context, 1);
  const auto trial = [&](Series series, QueueKind which, Actor actor) {
    const auto run = [&, which, actor] {
      context.fill_bytes(sum.span(), 0);
      exchange_items(context, which, actor, blocks, sum);
    };
    return Trial{std::move(series), run, [&] { testbed.expect(sum, expected); }};
  };
  std::vector<Trial> trials = {trial(own_kernel("per warp"), kind, Actor::warp),
                               trial(baseline("per thread"), kind, Actor::thread)};
  if (blocks <= kMostBlocksForCompareAndSwap) {
    trials.push_back(trial(baseline("compare-and-swap"), QueueKind::compare_and_swap, Actor::thread));
  }
  testbed.compare("Queues", name, trials);
}

}  // namespace

void run_queue_cases(Testbed& testbed) {
  const uint32_t many_blocks = testbed.context().info().multiprocessors * kBlocksPerMultiprocessor;
  for (const uint32_t blocks :
       testbed.on_device() ? Words{kMostBlocksForCompareAndSwap, many_blocks} : Words{2}) {
    compare_queues(testbed, "broker-queue", QueueKind::broker, blocks);
    compare_queues(testbed, "work-distributor", QueueKind::distributor, blocks);
    compare_queues(testbed, "stealing-queue", QueueKind::stealing, blocks);
  }
}

}  // namespace jackdaw::bench
