// Random mutators beside a plain model: under every policy, the heap loses nothing and keeps nothing dead.
#include "tests/gc/model/scenario.hpp"
#include "tests/gc/support.hpp"

namespace jackdaw::model {
namespace {

Outcome expect_no_failure(Outcome outcome) {
  EXPECT_EQ(outcome.failure, "");
  EXPECT_GT(outcome.objects_checked, 0U);
  return outcome;
}

Outcome expect_match(const Scenario& scenario, const std::string& extra_options = "") {
  return expect_no_failure(run(scenario, extra_options));
}

// With one mutator, this does the same in every run.
Outcome expect_repeatable_match(const Scenario& scenario, const std::string& extra_options) {
  const test::CountedClock clock;
  const test::OwnedHeap heap(scenario.heap_options() + ",workers=1," + extra_options);
  return expect_no_failure(run_on(heap.owned, scenario));
}

// Each case takes a run of seeds, so that ctest can share them among cores.
class RandomScenarios : public testing::TestWithParam<uint64_t> {};

TEST_P(RandomScenarios, MatchTheModel) {
  const uint64_t seeds = test::sanitized ? 4 : 20;
  for (uint64_t seed = GetParam() * seeds; seed < (GetParam() + 1) * seeds; ++seed)
    expect_match(random_scenario(seed));
}

INSTANTIATE_TEST_SUITE_P(Property, RandomScenarios, testing::Range<uint64_t>(0, 4));

TEST(Property, OneToSixteenWorkersWithOneToFourMutators) {
  for (unsigned workers = 1; workers <= 16; workers += test::sanitized ? 5 : 1) {
    Scenario scenario;
    scenario.seed = 100 + workers;
    scenario.mutators = 1 + workers % 4;
    scenario.steps = 4000 / scenario.mutators;
    expect_match(scenario, "wake=all,workers=" + std::to_string(workers));
  }
}

TEST(Property, EveryTagScheme) {
  for (const Tags& tags : {Tags{}, low_bit_tags, top_byte_tags, nan_boxing, several_tags, four_bit_tags}) {
    Scenario scenario;
    scenario.tags = tags;
    scenario.layouts = tags.ref_tag % 2;
    const Outcome outcome = expect_repeatable_match(scenario, "verify=on,nursery=256k");
    EXPECT_GT(outcome.ephemerons_cleared, 0U);
    EXPECT_GT(outcome.objects_finalized, 0U);
  }
}

TEST(Property, ConservativeStacks) {
  Scenario scenario;
  scenario.conservative = scenario.layouts = true;
  scenario.steps = test::sanitized ? 1000 : 3000;
  scenario.kept_bytes = 1 << 20;
  for (const char* options : {"nursery=64k", "stress=20", "stress=30,wake=all,workers=3"}) {
    scenario.mutators = 1 + ++scenario.seed % 2;
    expect_match(scenario, std::string("verify=on,") + options);
  }
}

TEST(Property, SmallCyclesBackToBack) {
  for (uint64_t seed = 1; seed <= (test::sanitized ? 1 : 4); ++seed) {
    Scenario scenario = cycling_scenario(seed);
    scenario.steps /= 10;
    expect_match(scenario);
  }
}

TEST(Property, LongObjectsThatStayInPlace) {
  Scenario scenario;
  scenario.long_objects = true;
  const std::string options = "verify=on,nursery=512k,";
  EXPECT_GT(expect_repeatable_match(scenario, options).stats.work.kept_bytes, 0U);
  scenario.mutators = 2;
  EXPECT_GT(expect_match(scenario, options + "pause-goal=100s,wake=all,workers=3").stats.work.kept_bytes, 0U);
}

TEST(Property, CyclesUndosAndEvacuationBesideAMutator) {
  const uint64_t seeds = test::sanitized ? 2 : 6;
  jd_stats sum{};
  for (uint64_t seed = 1; seed <= seeds; ++seed) {
    Scenario scenario;
    scenario.seed = seed;
    scenario.steps = 3000;
    scenario.kept_bytes = 2 << 20;
    scenario.temporary_pins = seed % 2;
    scenario.layouts = seed % 3;
    const jd_stats stats = expect_repeatable_match(scenario, "stress=20,verify=on").stats;
    sum.cycles += stats.cycles;
    sum.undone_copies += stats.undone_copies;
    sum.tenures += stats.tenures - stats.undone_copies;
    sum.work.evacuated_bytes += stats.work.evacuated_bytes;
  }
  EXPECT_GT(sum.cycles, 8 * seeds);
  EXPECT_GT(sum.undone_copies, 8 * seeds);
  EXPECT_GT(sum.tenures, 3 * seeds);
  EXPECT_GT(sum.work.evacuated_bytes, 0U);
}

// Without the verifier, steps go on during pauses. Tiny queues make the barrier's ring overflow.
TEST(Property, CyclesBesideSeveralMutatorsAndMarkingThreads) {
  for (const char* options : {"stress=30", "stress=200,queue-size=1", "stress=30,verify=on"}) {
    Scenario scenario;
    scenario.mutators = 3;
    scenario.steps = 1500;
    scenario.kept_bytes = 1 << 20;
    scenario.forks = !test::sanitized;
    expect_match(scenario, std::string("wake=all,workers=4,") + options);
  }
}

TEST(Property, AFullHeapLeavesTheGraphWhole) {
  Scenario scenario;
  scenario.options = "max-heap=2m,verify=on";
  scenario.largest_shape = 20000;
  scenario.may_run_out = true;
  EXPECT_GT(expect_repeatable_match(scenario, "").times_out_of_memory, 0U);
}

// The counters show that the mechanism under test ran. Whether a helper gets a CPU in time is up to the
// system, so each case tries further seeds until it has.
class LargeGraphs : public testing::TestWithParam<const char*> {};

TEST_P(LargeGraphs, MatchTheModelWhileWorkersShareThem) {
  const std::string options = GetParam();
  const auto has = [&](const char* option) { return options.find(option) != std::string::npos; };
  const bool defers = JACKDAW_DEFERRED_COPIES && !has("termination=spin"), skips = !has("chain-skip=off");

  bool stole = false, deferred = false, skipped = false, contended = false;
  Scenario scenario;
  scenario.options = "max-heap=256m,nursery=16m,pause-goal=none,wake=all,workers=4";
  scenario.steps = 3000;
  scenario.largest_shape = 25000;
  for (; scenario.seed <= 1000; ++scenario.seed) {
    const jd_work work = expect_match(scenario, options).stats.work;
    stole |= work.steal_successes != 0;
    deferred |= work.deferred_copies != 0;
    skipped |= work.chain_splitters != 0;
    contended |= work.contended_copies != 0;
    if (stole && contended && deferred >= defers && skipped >= skips) break;
  }
  EXPECT_TRUE(stole);
  EXPECT_TRUE(contended);
  EXPECT_EQ(deferred, defers);
  EXPECT_EQ(skipped, skips);
}

INSTANTIATE_TEST_SUITE_P(Property, LargeGraphs,
                         testing::Values("workers=2", "workers=16", "steal=best-of-2,workers=8",
                                         "termination=spin", "chain-skip=off", "forwarding=cas",
                                         "queue-size=1"));

}  // namespace
}  // namespace jackdaw::model
