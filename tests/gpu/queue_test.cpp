// The queues: order, full and empty, the wrap at 2^32, nothing lost under contention, and linearizability.
#include <algorithm>
#include <set>

#include "tests/gpu/queue_kernels.hpp"
#include "tests/gpu/support.hpp"

namespace jackdaw::gpu {
namespace {

using History = std::vector<Operation>;

// Searches for an order of the operations that respects real time and that a sequential bounded queue allows
// (Wing and Gong's method, remembering the states that failed). At most 64 operations.
class Linearizer {
 public:
  Linearizer(History history, size_t capacity) : history_(std::move(history)), capacity_(capacity) {}

  bool search(uint64_t done = 0, const Words& queue = {}) {
    uint32_t first_end = UINT32_MAX;
    for (size_t i = 0; i < history_.size(); ++i) {
      if ((done >> i & 1) == 0) first_end = std::min(first_end, history_[i].ended);
    }
    if (first_end == UINT32_MAX) return true;
    if (!tried_.emplace(done, queue).second) return false;
    for (size_t i = 0; i < history_.size(); ++i) {
      if ((done >> i & 1) != 0 || history_[i].began > first_end) continue;
      if (Words after = queue; apply(history_[i], after) && search(done | uint64_t{1} << i, after))
        return true;
    }
    return false;
  }

 private:
  bool apply(const Operation& operation, Words& queue) const {
    const bool push = operation.kind == Operation::push;
    const bool at_limit = queue.size() == (push ? capacity_ : 0);
    if (at_limit || !operation.succeeded) return at_limit && !operation.succeeded;
    if (push) {
      queue.push_back(operation.value);
      return true;
    }
    const uint32_t front = queue.front();
    queue.erase(queue.begin());
    return front == operation.value;
  }

  History history_;
  size_t capacity_;
  std::set<std::pair<uint64_t, Words>> tried_;
};

TEST(Linearizer, TellsLegalHistoriesFromOthers) {
  constexpr auto push = Operation::push, pop = Operation::pop;
  const auto legal = [](History history) { return Linearizer(std::move(history), 2).search(); };
  EXPECT_TRUE(legal({{push, 1, true, 0, 3}, {push, 2, true, 1, 2}, {pop, 2, true, 4, 5}}));
  EXPECT_TRUE(legal({{push, 1, true, 0, 3}, {pop, 0, false, 1, 2}}));
  EXPECT_FALSE(legal({{push, 1, true, 0, 1}, {push, 2, true, 2, 3}, {pop, 2, true, 4, 5}}));
  EXPECT_FALSE(legal({{push, 1, true, 0, 1}, {pop, 0, false, 2, 3}}));
  EXPECT_FALSE(legal({{push, 1, true, 0, 1}, {push, 2, false, 2, 3}}));
  EXPECT_FALSE(legal({{push, 1, true, 0, 1}, {pop, 1, true, 2, 5}, {pop, 1, true, 3, 4}}));
}

// The values that operations of this kind moved, in script order.
Words moved(const History& history, Operation::Kind kind) {
  Words values;
  for (const Operation& operation : history) {
    if (operation.kind == kind && operation.succeeded) values.push_back(operation.value);
  }
  return values;
}

class Queue : public OnEachBackend {
 protected:
  // `rounds` operations for each thread whose index is a multiple of `spacing`, each with its own value.
  History make_phase(uint32_t blocks, uint32_t rounds, uint32_t spacing, uint32_t push_percent) {
    History phase(size_t{blocks} * script_block_threads * rounds);
    for (size_t i = 0; i < phase.size(); i += spacing) {
      phase[i] = {random_below(100) < push_percent ? Operation::push : Operation::pop, ++last_value_};
    }
    return phase;
  }

  template <class Check>
  void for_each_queue(Check check) {
    for (const QueueKind kind : {QueueKind::broker, QueueKind::distributor, QueueKind::stealing}) {
      for (const Actor actor : {Actor::thread, Actor::warp}) {
        SCOPED_TRACE(testing::Message()
                     << "kind " << static_cast<int>(kind) << ", actor " << static_cast<int>(actor));
        check(kind, actor);
      }
    }
  }

  // How many of `trials` short histories under heavy contention are not linearizable.
  int count_violations(QueueKind kind, Actor actor, int trials) {
    int violations = 0;
    for (int trial = 0; trial < trials; ++trial) {
      QueueScript script{kind, actor, 1U << random_below(3), 0U - random_below(8), 2};
      script.phases = {make_phase(2, 6, 16, 50)};
      run_script(context(), script);
      History& history = script.phases[0];
      std::erase_if(history, [](const Operation& operation) { return operation.kind == Operation::nothing; });
      EXPECT_EQ(history.size(), 48U);
      violations += !Linearizer(history, script.capacity).search();
    }
    return violations;
  }

 private:
  uint32_t last_value_ = 0;
};
JACKDAW_ON_EACH_BACKEND(Queue);

TEST_P(Queue, OneThreadSeesABoundedFifoAcrossTheWrap) {
  for_each_queue([&](QueueKind kind, Actor actor) {
    for (const uint32_t capacity : {1, 2, 8}) {
      QueueScript script{kind, actor, capacity, 0U - 5, 1};
      script.phases = {make_phase(1, 60, script_block_threads, 50)};
      run_script(context(), script);
      History& history = script.phases[0];
      std::erase_if(history, [](const Operation& operation) { return operation.kind == Operation::nothing; });
      EXPECT_GT(moved(history, Operation::pop).size(), 5U);
      EXPECT_TRUE(Linearizer(history, capacity).search());
    }
  });
}

TEST_P(Queue, FillsToItsCapacityAndDrainsToNothing) {
  for_each_queue([&](QueueKind kind, Actor actor) {
    for (const uint32_t capacity : {1, 16, 32, 128}) {
      QueueScript script{kind, actor, capacity, 0U - capacity / 2 - 1, 3};
      script.phases = {make_phase(3, 1, 1, 0), make_phase(3, 3, 1, 100), make_phase(3, 3, 1, 0)};
      run_script(context(), script);
      EXPECT_EQ(moved(script.phases[0], Operation::pop), Words{});
      const Words in = moved(script.phases[1], Operation::push);
      Words out = moved(script.phases[2], Operation::pop);
      std::ranges::sort(out);
      EXPECT_EQ(in.size(), capacity * (kind == QueueKind::stealing ? 3 : 1));
      EXPECT_EQ(out, in);
    }
  });
}

TEST_P(Queue, LosesAndRepeatsNothingUnderContention) {
  const uint32_t blocks = scaled(4, 64);
  for_each_queue([&](QueueKind kind, Actor actor) {
    for (const uint32_t capacity : {1, 4, 64}) {
      QueueScript script{kind, actor, capacity, 0U - 20, blocks};
      script.phases = {make_phase(blocks, 8, 1, 50), make_phase(blocks, 1, 1, 0)};
      run_script(context(), script);
      const Words in = moved(script.phases[0], Operation::push),
                  rest = moved(script.phases[1], Operation::pop);
      Words out = moved(script.phases[0], Operation::pop);
      out.insert(out.end(), rest.begin(), rest.end());
      std::ranges::sort(out);
      EXPECT_GE(in.size(), capacity);
      EXPECT_EQ(out, in);
    }
  });
}

TEST_P(Queue, AnIdleBlockStealsEverything) {
  for (const Actor actor : {Actor::thread, Actor::warp}) {
    QueueScript script{QueueKind::stealing, actor, 64, 0, 2};
    script.phases = {make_phase(2, 1, 1, 100), make_phase(2, 1, 1, 0)};
    std::fill_n(script.phases[0].begin(), script_block_threads, Operation{});
    std::fill_n(script.phases[1].rbegin(), script_block_threads, Operation{});
    run_script(context(), script);
    EXPECT_EQ(moved(script.phases[1], Operation::pop).size(), script_block_threads);
  }
}

TEST_P(Queue, BrokerHistoriesAreLinearizable) {
  EXPECT_EQ(count_violations(QueueKind::broker, Actor::thread, 400), 0);
  EXPECT_EQ(count_violations(QueueKind::broker, Actor::warp, 100), 0);
}

TEST_P(Queue, TheSameCheckCatchesTheDistributorsHints) {
  if (GetParam() == Backend::cuda) GTEST_SKIP() << "only the emulator's schedule is sure to show one";
  EXPECT_GT(count_violations(QueueKind::distributor, Actor::thread, 400), 0);
}

TEST_P(Queue, RefusesACapacityOfNothingOrAGridThatDoesNotFit) {
  QueueScript empty{QueueKind::broker, Actor::thread, 0, 0, 1};
  run_script(context(), empty);
  EXPECT_EQ(outcome(), Error::bad_argument);
  QueueScript crowded{QueueKind::broker, Actor::thread, 1, 0, 1'000'000, {make_phase(1, 1, 1, 50)}};
  run_script(context(), crowded);
  EXPECT_EQ(outcome(), Error::bad_argument);
}

}  // namespace
}  // namespace jackdaw::gpu
