// The pure policies, on simulated programs.
#include "gc/pacer/pacer.hpp"

#include <gmock/gmock.h>

#include "gc/pacer/external_memory.hpp"
#include "gc/pacer/nursery_sizer.hpp"

namespace jackdaw {
namespace {

Options options_of(const std::string& text) {
  Options options = Options::parse("", "workers=2,max-heap=64g," + text);
  options.limits.cpus = 2;
  return options;
}

// A program with steady live data, a millisecond at a time. Whatever a sweep frees is whole regions.
struct Program {
  size_t live_bytes = 1 * GiB;
  size_t promoted_per_ms = 1 * MiB;
  size_t marked_per_ms = 4 * MiB;  // by a thread that does nothing else
  bool has_spare_cpu = true;
  std::string options = {};
};

struct Run {
  size_t cycles = 0, most_old_bytes = 0;
  double assist_share = 0;
};

Run simulate(const Program& program) {
  const Options options = options_of(program.options);
  Usage usage{.free_bytes = options.max_heap};
  Pacer pacer(options, usage);
  Run run;
  bool marking = false;
  size_t marked = 0, live = 0, old_at_start = 0;
  constexpr int warm_up_ms = 20'000, measured_ms = 60'000;
  for (; usage.now_ms < warm_up_ms + measured_ms; ++usage.now_ms) {
    if (!marking && pacer.reason_to_collect(usage) != Cause::none) {
      pacer.start(usage);
      marking = true;
      marked = 0;
      live = std::min(program.live_bytes, old_at_start = usage.old_bytes);
    }
    double assisting = 0;
    if (marking) {
      const Pacer::Pace pace = pacer.pace(usage, marked);
      assisting = marked < pace.marked_bytes ? 1 / (1 + pace.rest) : 0;
      marked += times(program.marked_per_ms, assisting + program.has_spare_cpu);
    }
    const size_t promoted = times(program.promoted_per_ms, 1 - assisting);
    usage.intake_bytes += promoted;
    usage.old_bytes += promoted;
    const bool measured = usage.now_ms >= warm_up_ms;
    if (measured) run.most_old_bytes = std::max(run.most_old_bytes, usage.old_bytes);
    if (measured) run.assist_share += assisting / measured_ms;
    usage.free_bytes = saturating_minus(options.max_heap, usage.old_bytes);
    if (!marking || marked < live) continue;
    pacer.start_sweeping(usage);
    usage.old_bytes -= old_at_start - live;
    usage.free_bytes = saturating_minus(options.max_heap, usage.old_bytes);
    pacer.end(usage, live, 0, 0);
    marking = false;
    run.cycles += measured;
  }
  return run;
}

TEST(Pacing, WithASpareCpuNobodyAssistsAndTheHeapStaysWithinTwiceItsLiveData) {
  const auto run = simulate({.promoted_per_ms = MiB / 2});
  EXPECT_EQ(run.assist_share, 0);
  EXPECT_LE(run.most_old_bytes, 2 * GiB);
  EXPECT_LE(run.cycles, 30 * 3 / 2U);  // a full collection for each GiB would make 30
}

TEST(Pacing, WithoutOneAssistsKeepUpAndTakeLittleMoreThanTheMarking) {
  const auto run = simulate({.promoted_per_ms = MiB / 4, .has_spare_cpu = false});
  EXPECT_LE(run.most_old_bytes, 2 * GiB);
  EXPECT_THAT(run.assist_share, testing::AllOf(testing::Gt(1.0 / 17), testing::Lt(2.0 / 16)));
}

TEST(Pacing, AProgramThatOutrunsMarkingGrowsTheHeapOnlySoFar) {
  const Program fast{.promoted_per_ms = 4 * MiB, .marked_per_ms = MiB, .has_spare_cpu = false};
  EXPECT_THAT(simulate(fast).most_old_bytes, testing::AllOf(testing::Gt(2 * GiB), testing::Lt(7 * GiB / 2)));

  Program limited = fast;
  limited.options = "max-heap=2g";
  // A real heap would stall for the rest.
  EXPECT_LT(simulate(limited).most_old_bytes, 2 * GiB + 32 * MiB);
}

TEST(Pacing, MinHeapIsUsedBeforeAnythingIsCollected) {
  EXPECT_LT(simulate({.options = "min-heap=8g"}).cycles, simulate({}).cycles / 5);
}

TEST(Pacing, WithoutAGoalTheCollectionComesWhenTheOldGenerationHasDoubled) {
  const Options options = options_of("pause-goal=none");
  Usage usage{.old_bytes = GiB, .free_bytes = 8 * GiB};
  Pacer pacer(options, usage);
  pacer.start(usage);
  pacer.end(usage, GiB, 0, 0);
  usage.intake_bytes = GiB - 1;
  EXPECT_EQ(pacer.reason_to_collect(usage), Cause::none);
  ++usage.intake_bytes;
  EXPECT_EQ(pacer.reason_to_collect(usage), Cause::allocation);
}

TEST(Pacing, HolesThatGoUnusedDoNotHideThatFreeRegionsAreRunningOut) {
  const Options options = options_of("min-heap=8g");
  Usage usage{.old_bytes = 7 * GiB, .hole_bytes = 6 * GiB, .free_bytes = GiB};
  Pacer pacer(options, usage);
  usage.intake_bytes = GiB - 200 * MiB;
  usage.free_bytes = 200 * MiB;
  EXPECT_EQ(pacer.reason_to_collect(usage), Cause::allocation);
}

TEST(Pacing, HolesThatAreRunningOutSlowTheProgramAsFreeRegionsDo) {
  const Options options = options_of("min-heap=1g,max-heap=1g");
  Usage usage{.intake_bytes = 900 * MiB, .old_bytes = GiB, .hole_bytes = 100 * MiB};
  Pacer pacer(options, {});
  pacer.start(usage);
  usage.intake_bytes += 80 * MiB;
  usage.hole_bytes -= 80 * MiB;
  EXPECT_LT(pacer.pace(usage, 450 * MiB).rest, 0.1);
  EXPECT_EQ(pacer.pace(usage, 800 * MiB).rest, 1);
}

TEST(Pacing, TheNextCycleDoesNotWaitForAnEvacuationThatUsesUpItsRoom) {
  const Options options = options_of("min-heap=1g,max-heap=1g");
  Pacer pacer(options, {});
  pacer.start({.intake_bytes = 900 * MiB});
  pacer.start_sweeping({.intake_bytes = 950 * MiB});
  EXPECT_FALSE(
      pacer.is_next_due({.intake_bytes = 970 * MiB, .hole_bytes = 10 * MiB, .free_bytes = 20 * MiB}));
  EXPECT_TRUE(pacer.is_next_due({.intake_bytes = 990 * MiB, .hole_bytes = 10 * MiB, .free_bytes = 20 * MiB}));
  EXPECT_FALSE(pacer.is_next_due({.intake_bytes = 990 * MiB, .hole_bytes = 30 * MiB}));
}

TEST(Pacing, MemoryThatPinsHoldIsCheckedForShrinkingThoughLittleIsAlive) {
  const Options options = options_of("");
  Usage usage{.old_bytes = GiB, .free_bytes = 8 * GiB};
  Pacer pacer(options, usage);
  pacer.start(usage);
  pacer.end(usage, MiB, GiB, 0);
  EXPECT_EQ(pacer.reason_to_collect(usage), Cause::none);
  usage.now_ms += tuning::shrink_check_ms;
  EXPECT_EQ(pacer.reason_to_collect(usage), Cause::shrink);
}

// Returns what the pause did, for a program of which this share survives and is copied at 2 MiB a
// millisecond.
MinorOutcome run_nursery(NurserySizer& sizer, double survival, double& copying_ms) {
  const size_t bytes = sizer.wanted_bytes(), copied = times(bytes, survival);
  const double budget_ms = sizer.budget_ms(1, 0);
  copying_ms = sizer.wants_tenure() ? 0 : std::min(ratio(copied, 2 * MiB), budget_ms);
  const MinorOutcome outcome = sizer.wants_tenure()      ? MinorOutcome::tenured
                               : copying_ms == budget_ms ? MinorOutcome::undone
                                                         : MinorOutcome::copied;
  sizer.after_minor({.outcome = outcome,
                     .nursery_bytes = bytes,
                     .allocated_bytes = bytes,
                     .copied_bytes = copied,
                     .promoted_bytes = copied,
                     .copying_ms = copying_ms,
                     .pause_share = copying_ms / ratio(bytes, MiB)});
  return outcome;
}

TEST(NurserySizing, TheUsualPauseSettlesWellUnderTheGoalAtAnySurvival) {
  const Options options = options_of("");
  NurserySizer sizer(options);
  for (const double survival : {0.05, 0.5, 0.02, 0.3}) {
    double ms = 0;
    size_t undone = 0;
    for (int i = 0; i < 30; ++i) undone += run_nursery(sizer, survival, ms) == MinorOutcome::undone;
    EXPECT_LE(undone, 3U);
    EXPECT_EQ(run_nursery(sizer, survival, ms), MinorOutcome::copied);
    EXPECT_LT(ms, 0.25);
  }
}

TEST(NurserySizing, WhenAllSurvivesMostNurseriesAreTenuredUntriedUntilThatEnds) {
  const Options options = options_of("");
  NurserySizer sizer(options);
  double ms = 0;
  size_t untried = 0;
  for (int i = 0; i < 200; ++i) untried += run_nursery(sizer, 1, ms) == MinorOutcome::tenured;
  EXPECT_GT(untried, 175U);
  untried = 0;
  for (int i = 0; i < 200; ++i) untried += run_nursery(sizer, 0.01, ms) == MinorOutcome::tenured;
  EXPECT_LE(untried, tuning::most_tenures_untried);
}

TEST(OutsideMemory, StepsShrinkAsTheContainerFills) {
  const auto growth_until_collected = [](size_t container) {
    ExternalMemory external(container);
    external.adjust(600 * MiB);
    external.after_old_collection();
    for (; external.old_steps(0, 0) < 1; external.after_pause()) external.adjust(MiB);
    return external.bytes() - 600 * MiB;
  };
  EXPECT_EQ(growth_until_collected(64 * GiB), 600 * MiB);
  EXPECT_LT(growth_until_collected(1 * GiB), 424 * MiB / 3);
  EXPECT_EQ(growth_until_collected(512 * MiB), 600 * MiB);  // so it cannot be in the container
}

}  // namespace
}  // namespace jackdaw
