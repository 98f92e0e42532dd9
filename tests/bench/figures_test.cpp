// The arithmetic behind the figures: percentiles, utilisation, latency buckets and intervals.
#include "bench/lab/figures.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "bench/lab/latency.hpp"
#include "bench/lab/statistics.hpp"

namespace jackdaw::bench {
namespace {

Pause pause_at(double start_ms, double pause_ms) { return {start_ms, pause_ms, 0, 0, "minor", {}}; }

TEST(Figures, PercentilesAreNearestRanks) {
  Histogram hundred;
  for (int ms = 1; ms <= 100; ++ms) hundred[ms] = 1;
  EXPECT_EQ(percentile(hundred, 0.5), 50);
  EXPECT_EQ(percentile(hundred, 0.99), 99);
  EXPECT_EQ(percentile(hundred, 0.999), 100);
  EXPECT_EQ(percentile({{1, 4'999'999}, {40, 1}}, 1), 40);
}

TEST(Figures, ARepeatWithoutAPauseCountsAsZero) {
  bench::Run run;
  run.figures["total_ms"] = 5;
  add_figures(run);
  EXPECT_EQ(run.figures.at("pause_max_ms"), 0);
  EXPECT_EQ(run.figures.at("paused_ms"), 0);
  EXPECT_EQ(run.figures.at("mmu_10ms"), 1);
}

TEST(Figures, UtilisationMatchesASlidingWindow) {
  constexpr int kTotal = 200;
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Pause> pauses;
    std::vector<int> paused(kTotal);
    for (int start = static_cast<int>(random() % 20); start < kTotal;) {
      const int length = std::min(1 + static_cast<int>(random() % 9), kTotal - start);
      pauses.push_back(pause_at(start, length));
      std::fill_n(paused.begin() + start, length, 1);
      start += length + static_cast<int>(random() % 30);
    }
    for (const int window : {1, 7, 25, 120, kTotal}) {
      long worst = 0;
      for (auto first = paused.begin(); first <= paused.end() - window; ++first)
        worst = std::max(worst, std::count(first, first + window, 1));
      ASSERT_NEAR(minimum_utilisation(pauses, kTotal, window), 1 - static_cast<double>(worst) / window, 1e-9);
    }
  }
}

TEST(Figures, ALatencyIsRoundedUpByAtMostASixteenthAndTheWorstIsExact) {
  for (int64_t ns = 0; ns < int64_t{1} << 50; ns += 1 + ns / 37) {
    Latencies latencies;
    latencies.add(ns);
    latencies.add(2 * ns + 1);
    std::vector<int64_t> bounds;
    latencies.for_each([&](int64_t bound, uint64_t) { bounds.push_back(bound); });
    ASSERT_THAT(bounds,
                testing::ElementsAre(testing::AllOf(testing::Ge(ns), testing::Le(ns + ns / 16)), 2 * ns + 1));
  }
}

TEST(Statistics, MediansAndTheirGeometricMean) {
  EXPECT_EQ(Estimate::median({9, 1, 2}).value(), 2);
  EXPECT_EQ(Estimate::median({4, 1, 2, 100}).value(), 3);
  EXPECT_DOUBLE_EQ(Estimate::geometric_mean({Estimate::median({2}), Estimate::median({8})}).value(), 4);
  EXPECT_FALSE((Estimate::median({1, 2}) / Estimate::median({3})).has_interval());
}

TEST(Statistics, ARatiosIntervalHoldsTheTruthAbout95TimesIn100) {
  std::mt19937 random(2);
  for (const size_t repeats : {3, 5, 20}) {
    const auto measure = [&](double truth, double spread) {
      std::lognormal_distribution<double> noise(std::log(truth), spread);
      std::vector<double> samples(repeats);
      for (double& sample : samples) sample = noise(random);
      return Estimate::median(samples);
    };
    int held = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const Estimate peer = measure(30, 0.1);
      const Estimate ratio = peer / measure(10, 0.2);
      held += ratio.low() <= 3 && 3 <= ratio.high();
    }
    EXPECT_NEAR(held / 2000.0, 0.96, 0.03) << repeats;
  }
}

}  // namespace
}  // namespace jackdaw::bench
