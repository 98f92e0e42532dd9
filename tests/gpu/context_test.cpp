// Contexts: copies, staging, limits on memory and waits, injected failures and forks.
#include <jackdaw/gpu/rank/rank.hpp>
#include <jackdaw/gpu/simt/emulated_card.hpp>
#include <jackdaw/gpu/sort/sort.hpp>
#include <jackdaw/gpu/traverse/graph.hpp>

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "tests/gpu/support.hpp"

namespace jackdaw::gpu {
namespace {

class Contexts : public OnEachBackend {};
JACKDAW_ON_EACH_BACKEND(Contexts);

TEST_P(Contexts, CopiesFillsAndCounts) {
  const Buffer<uint32_t> first = upload({1, 2, 3}), second = Buffer<uint32_t>::zeroed(context(), 4);
  context().copy(second.span().subspan(1), first.span());
  EXPECT_EQ(second.to_host(), (Words{0, 1, 2, 3}));
  EXPECT_EQ(context().read(second.span(), 2), 2U);
  EXPECT_EQ(context().counters().bytes_uploaded, 12U);
  EXPECT_EQ(context().counters().bytes_downloaded, 20U);
  EXPECT_EQ(context().memory_in_use(), 28U);

  context().copy(first.span(), second.span());
  EXPECT_EQ(outcome(), Error::bad_argument);
  context().read(first.span(), 3);
  EXPECT_EQ(outcome(), Error::bad_argument);
}

TEST_P(Contexts, StreamsThroughTwoStagingBuffers) {
  constexpr size_t piece = 1000;
  const Words words = random_words(7 * piece, UINT32_MAX);
  const Buffer<uint32_t> buffer(context(), words.size());
  Staging staging[] = {{context(), 4 * piece}, {context(), 4 * piece}};
  for (size_t i = 0; i < 7; ++i) {
    std::copy_n(&words[i * piece], piece, staging[i % 2].host<uint32_t>().begin());
    staging[i % 2].upload(buffer.span().subspan(i * piece, piece));
  }
  staging[1].download(buffer.span().subspan(5, 1), 8);
  EXPECT_EQ(staging[1].host<uint32_t>()[2], words[5]);
  EXPECT_EQ(buffer.to_host(), words);

  staging[0].upload(buffer.span());
  EXPECT_EQ(outcome(), Error::bad_argument);
}

TEST_P(Contexts, KeepsToItsMemoryLimit) {
  ContextOptions options = fresh_options();
  options.memory_limit = 1000;
  Context small(options);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(Buffer<uint32_t>(small, 250).size(), 250U);
  const Buffer<uint32_t> in = Buffer<uint32_t>::zeroed(small, 100), out(small, 100);
  sort_keys(small, in, out, {.range = 100, .method = SortMethod::hp});
  EXPECT_EQ(small.recover().error, Error::out_of_memory);
  EXPECT_EQ(small.peak_memory(), 1000U);
}

TEST_P(Contexts, RefusesMoreMemoryThanExists) {
  for (const size_t count : {size_t{1} << 42, SIZE_MAX / 4}) {
    EXPECT_EQ(Buffer<uint64_t>(context(), count).size(), 0U);
    EXPECT_EQ(outcome(), Error::out_of_memory);
  }
}

// A little of every algorithm. Returns whether all results were right.
bool run_everything(Context& context) {
  const Words keys = {2, 0, 3, 1}, next = {2, 0, 3, end_of_list}, sources = {1, 0, 2, 3};
  const Buffer<uint32_t> in(context, keys), out(context, 4);
  bool right = true;
  for (const SortMethod method :
       {SortMethod::hp, SortMethod::one_hp, SortMethod::zero_compressed, SortMethod::pair_sort}) {
    sort_keys(context, in, out, {.range = 300, .method = method});
    right &= out.to_host() == Words{0, 1, 2, 3};
  }
  rank_list(context, Buffer<uint32_t>(context, next), 1, out);
  right &= out.to_host() == Words{1, 0, 2, 3};

  Staging staging(context, 4);
  staging.download(out.span().subspan(3));
  right &= std::ranges::equal(staging.host<uint32_t>(), Words{3});

  Graph graph(context, 4, Buffer<uint32_t>(context, sources), in);
  graph.add_reverse_edges(context);
  for (const Strategy strategy : {Strategy::vertex_pull, Strategy::queue_driven}) {
    breadth_first_search(context, graph, in.span().subspan(0, 1), out, {Variation{strategy}});
    right &= out.to_host() == Words{unreached, 2, 0, 1};
  }
  return right;
}

TEST_P(Contexts, AFailureAtEachCallIsReportedAndLeaksNothing) {
  ContextOptions options = fresh_options();
  options.emulated_blocks = 1;
  Context failing(options);
  ASSERT_TRUE(run_everything(failing)) << failing.status().message;
  const uint64_t calls = failing.counters().device_calls;
  ASSERT_GT(calls, 50U);
  for (uint64_t nth = 1; nth <= calls; ++nth) {
    failing.inject_failure(nth);
    EXPECT_FALSE(run_everything(failing));
    EXPECT_TRUE(failing.recover().message.starts_with("injected failure")) << nth;
    EXPECT_EQ(failing.memory_in_use(), 0U) << nth;
  }
  EXPECT_TRUE(run_everything(failing));
}

TEST_P(Contexts, WorksFromAnotherThreadAfterPreloadAndTrim) {
  context().preload();
  EXPECT_TRUE(run_everything(context()));
  context().trim();
  std::thread([&] { EXPECT_TRUE(run_everything(context())); }).join();
}

TEST_P(Contexts, AForkedChildGetsAnErrorAndTheParentCarriesOn) {
  Buffer<uint32_t> buffer = upload({7});
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = buffer.to_host().empty() && outcome() == Error::forked && !run_everything(context());
    buffer = {};
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(buffer.to_host(), Words{7});
}

TEST_P(Contexts, AGuestWithAWaitLimitRunsEverything) {
  ContextOptions options = fresh_options();
  options.tenancy = Tenancy::guest;
  options.wait_limit = std::chrono::minutes(1);
  Context guest(options);
  guest.preload();
  EXPECT_TRUE(run_everything(guest)) << guest.status().message;
  const Words words = random_words(700'001, UINT32_MAX);  // more than one copy's worth
  EXPECT_EQ(Buffer<uint32_t>(guest, words).to_host(), words);
  EXPECT_TRUE(run_everything(context()));
}

class SharedCard : public testing::Test {
 protected:
  void TearDown() override {
    emulated_card.available_bytes = SIZE_MAX;
    emulated_card.copies_until_hang = UINT64_MAX;
  }
};

TEST_F(SharedCard, AGuestTakesAtMostHalfOfWhatOthersLeave) {
  emulated_card.available_bytes = 1000;
  Context guest({.backend = Backend::emulated, .tenancy = Tenancy::guest});
  EXPECT_EQ(Buffer<char>(guest, 300).size(), 300U);
  const Buffer<char> half(guest, 500);
  guest.check_share();
  EXPECT_TRUE(guest.ok());
  EXPECT_EQ(Buffer<char>(guest, 1).size(), 0U);
  EXPECT_EQ(guest.recover().error, Error::out_of_memory);

  Context owner({.backend = Backend::emulated});
  EXPECT_EQ(Buffer<char>(owner, 500).size(), 500U);
  guest.check_share();
  EXPECT_EQ(guest.recover().error, Error::out_of_memory);
  owner.trim();
  guest.check_share();
  EXPECT_TRUE(guest.ok());
}

TEST_F(SharedCard, ACopyThatTimedOutNeverReachesTheCallersMemory) {
  Context context({.backend = Backend::emulated, .wait_limit = std::chrono::milliseconds(1)});
  const Buffer<uint32_t> buffer(context, Words{7});
  Words words{0};
  emulated_card.copies_until_hang = 1;
  context.download(words, buffer.span());
  EXPECT_EQ(context.recover().error, Error::timed_out);
  EXPECT_FALSE(context.ok());

  emulated_card.copies_until_hang = UINT64_MAX;
  EXPECT_EQ(context.recover().error, Error::timed_out);
  EXPECT_EQ(words, Words{0});
  EXPECT_EQ(buffer.to_host(), Words{7});
}

TEST_F(SharedCard, PinnedMemoryOutlivesACopyThatTimedOut) {
  Context context({.backend = Backend::emulated, .wait_limit = std::chrono::milliseconds(1)});
  const Buffer<uint32_t> buffer(context, Words{7});
  std::span<uint32_t> pinned;
  {
    Staging staging(context, 4);
    pinned = staging.host<uint32_t>();
    emulated_card.copies_until_hang = 1;
    staging.download(buffer.span());
    EXPECT_TRUE(staging.host().empty());
  }
  emulated_card.copies_until_hang = UINT64_MAX;
  context.recover();
  EXPECT_THAT(pinned, testing::ElementsAre(7));
}

TEST_F(SharedCard, AnotherThreadCanCutAWaitShort) {
  Context context({.backend = Backend::emulated, .wait_limit = std::chrono::hours(1)});
  emulated_card.copies_until_hang = 1;
  std::thread waiter([&] { const Buffer<uint32_t> buffer(context, Words{7}); });
  while (emulated_card.copies_until_hang != 0) std::this_thread::yield();
  context.limit_total_wait({});
  waiter.join();
  emulated_card.copies_until_hang = UINT64_MAX;
  EXPECT_EQ(context.recover().error, Error::timed_out);
}

TEST(MissingDevice, SaysWhyAndDoesNothing) {
  Context context({.backend = Backend::cuda, .device = 9999});
  EXPECT_FALSE(run_everything(context));
  context.preload();
  EXPECT_EQ(context.recover().error, Error::no_device);
  EXPECT_TRUE(context.status().message.starts_with("no usable GPU: ")) << context.status().message;
}

}  // namespace
}  // namespace jackdaw::gpu
