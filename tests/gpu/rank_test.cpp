// List ranking and pointer doubling against a walk on the host.
#include <jackdaw/gpu/rank/rank.hpp>

#include <algorithm>
#include <numeric>

#include "tests/gpu/support.hpp"

namespace jackdaw::gpu {
namespace {

Words links_of(const Words& order) {
  Words next(order.size(), end_of_list);
  for (size_t i = 1; i < order.size(); ++i) next[order[i - 1]] = order[i];
  return next;
}

class Rank : public OnEachBackend {
 protected:
  void expect_ranked(const Words& order, RankMethod method) {
    Words expected(order.size());
    for (size_t i = 0; i < order.size(); ++i) expected[order[i]] = i;
    const Buffer<uint32_t> buffer = upload(links_of(order));
    rank_list(context(), buffer, order.empty() ? 0 : order.front(), buffer, method);
    EXPECT_EQ(buffer.to_host(), expected) << order.size() << " nodes: " << context().recover().message;
  }

  void expect_refused(const Words& next, uint32_t head, const char* what) {
    for (const RankMethod method : {RankMethod::rhj, RankMethod::wyllie}) {
      rank_list(context(), upload(next), head, Buffer<uint32_t>(context(), next.size()), method);
      EXPECT_EQ(outcome(), Error::bad_list) << what << ", " << next.size() << " nodes";
    }
  }
};
JACKDAW_ON_EACH_BACKEND(Rank);

TEST_P(Rank, SizesAroundAWarpAndABlock) {
  for (const size_t size : edge_sizes) {
    for (const RankMethod method : {RankMethod::rhj, RankMethod::wyllie})
      expect_ranked(permutation(size), method);
  }
}

TEST_P(Rank, ListsThatRecurseTwice) {
  Words order = permutation(scaled(70'001, 3'000'001));
  expect_ranked(order, RankMethod::rhj);
  std::ranges::sort(order);
  expect_ranked(order, RankMethod::rhj);
  std::ranges::reverse(order);
  expect_ranked(order, RankMethod::rhj);
  std::ranges::sort(order, {}, [](uint32_t node) { return std::pair(node % 32, node); });
  expect_ranked(order, RankMethod::rhj);
}

TEST_P(Rank, AnythingButOneListIsAnError) {
  for (const size_t size : {size_t{40}, scaled(2'500, 300'000)}) {
    const Words order = permutation(size);
    const auto changed = [&](std::initializer_list<std::pair<size_t, uint32_t>> links) {
      Words next = links_of(order);
      for (const auto& [place, link] : links) next[order[place]] = link;
      return next;
    };
    const size_t last = size - 1, middle = size / 2;
    expect_refused(changed({{last, order[0]}}), order[0], "a ring");
    expect_refused(changed({{last, order[middle]}}), order[0], "a lasso");
    expect_refused(changed({{last, order[last]}}), order[0], "a loop at the end");
    expect_refused(changed({{last - 2, end_of_list}, {last, order[last - 1]}}), order[0], "a cycle apart");
    expect_refused(changed({{middle, end_of_list}}), order[0], "two lists");
    expect_refused(changed({{middle, order[middle + 2]}}), order[0], "a shared tail");
    expect_refused(changed({{last, size}}), order[0], "a link out of range");
    expect_refused(changed({}), order[1], "a head in the middle");
    expect_refused(changed({}), size, "a head out of range");
  }
}

TEST_P(Rank, DoublingFollowsChainsMergesAndCycles) {
  for (const size_t size : edge_sizes) {
    for (const bool one_chain : {true, false}) {
      const Words order = permutation(size);
      const Words next = one_chain ? links_of(order) : random_words(size, size);
      Words starts(size), expected(size);
      for (size_t i = 0; i < std::min<size_t>(size, one_chain ? 1 : 3); ++i) {
        starts[order[i]] = 1;
        for (uint32_t node = order[i]; node != end_of_list && expected[node] == 0; node = next[node]) {
          expected[node] = 1;
        }
      }
      const Buffer<uint32_t> reached = upload(starts);
      reach_by_doubling(context(), upload(next), reached);
      EXPECT_EQ(reached.to_host(), expected) << size;
    }
  }
  reach_by_doubling(context(), upload({1, 2}), upload({1, 0}));
  EXPECT_EQ(outcome(), Error::bad_list);
}

}  // namespace
}  // namespace jackdaw::gpu
