// List ranking on random lists, beside a tuned ranking on one CPU core.
#include <fmt/format.h>
#include <sys/mman.h>
#include <jackdaw/gpu/rank/rank.hpp>

#include <array>
#include <cstdlib>

#include "bench/kernels/cases.hpp"

namespace jackdaw::bench {
namespace {

using gpu::end_of_list;

// Helman and JaJa's method for one core. A plain walk waits for one cache miss at a time; this walks many
// sublists in turn, prefetching, through huge pages that it has already touched.
class CpuRanking {
 public:
  explicit CpuRanking(size_t count) : sublists_(gpu::divide_up(count, kSpacing) + 1) {
    const size_t bytes = gpu::divide_up(count * sizeof(Cell), kHugePage) * kHugePage;
    cells_.reset(static_cast<Cell*>(std::aligned_alloc(kHugePage, bytes)));
    if (!cells_) throw std::bad_alloc();
    madvise(cells_.get(), bytes, MADV_HUGEPAGE);
  }

  void rank(const Words& next, uint32_t head, Words& ranks) {
    Cell* cells = cells_.get();
    for (size_t i = 0; i < next.size(); ++i) cells[i] = {next[i], 0};

    // Sublist s starts at node s * kSpacing. The head, unless it is one of those, starts the last.
    const auto head_sublist =
        static_cast<uint32_t>(head % kSpacing == 0 ? head / kSpacing : sublists_.size() - 1);
    uint32_t unstarted = sublists_.size() - (head % kSpacing == 0);
    const auto start_walk = [&] {
      --unstarted;
      return Walk{unstarted == head_sublist ? head : unstarted * kSpacing, unstarted, 0};
    };
    std::array<Walk, kWalks> walks{};
    size_t active = 0;
    while (active < kWalks && unstarted > 0) walks[active++] = start_walk();
    while (active > 0) {
      for (size_t i = 0; i < active; ++i) {
        Walk& walk = walks[i];
        walk.node = std::exchange(cells[walk.node], {walk.sublist, walk.length++}).link;
        if (walk.node == end_of_list || walk.node % kSpacing == 0) {
          sublists_[walk.sublist] = {walk.node == end_of_list ? end_of_list : walk.node / kSpacing,
                                     walk.length};
          walk = unstarted > 0 ? start_walk() : walks[--active];
        }
        __builtin_prefetch(&cells[walk.node == end_of_list ? 0 : walk.node], 1);
      }
    }

    uint32_t before = 0;
    for (uint32_t s = head_sublist; s != end_of_list; s = sublists_[s].link) {
      before += std::exchange(sublists_[s].count, before);
    }
    for (size_t i = 0; i < next.size(); ++i) ranks[i] = sublists_[cells[i].link].count + cells[i].count;
  }

 private:
  static constexpr size_t kHugePage = 2 * kMiB;
  static constexpr uint32_t kSpacing = 4096;  // The sublists' table then stays in the cache.
  static constexpr size_t kWalks = 64;        // more misses than a core can have in flight

  // A node's successor, and then its sublist and place there. A sublist's successor and length, then offset.
  struct Cell {
    uint32_t link, count;
  };
  struct Walk {
    uint32_t node, sublist, length;
  };

  std::unique_ptr<Cell, decltype(&std::free)> cells_{nullptr, std::free};
  std::vector<Cell> sublists_;
};

void rank_random_list(Testbed& testbed, size_t count) {
  const std::string name = fmt::format("rank/random/{}", count);
  if (!testbed.wants(name, {"rhj", "wyllie"})) return;
  gpu::Context& context = testbed.context();
  const Words order = shuffled(count, 1);
  Words next(count), expected(count), cpu_ranks(count);
  for (size_t i = 0; i < count; ++i) {
    next[order[i]] = i + 1 < count ? order[i + 1] : end_of_list;
    expected[order[i]] = i;
  }
  const gpu::Buffer<uint32_t> links(context, next), ranks(context, count);
  CpuRanking cpu(count);

  const auto check = [&] { testbed.expect(ranks, expected); };
  std::vector<Trial> trials = {
      {own_kernel("rhj"), [&] { gpu::rank_list(context, links, order[0], ranks, gpu::RankMethod::rhj); },
       check},
      {own_kernel("wyllie"),
       [&] { gpu::rank_list(context, links, order[0], ranks, gpu::RankMethod::wyllie); }, check}};
  if (testbed.timed()) {
    trials.push_back({baseline("one CPU core"), [&] { cpu.rank(next, order[0], cpu_ranks); },
                      [&] { expect_equal(cpu_ranks, expected); }});
  }
  testbed.compare("List ranking", name, trials);
}

}  // namespace

void run_rank_cases(Testbed& testbed) {
  for (const uint32_t count : testbed.on_device() ? Words{1'000'000, 32'000'000} : Words{20'000}) {
    rank_random_list(testbed, count);
  }
}

}  // namespace jackdaw::bench
