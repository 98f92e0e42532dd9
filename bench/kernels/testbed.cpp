// Takes one sample of a trial: its time, by Google Benchmark, or the emulator's counts of its work.
#include "bench/kernels/testbed.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace jackdaw::bench {
namespace {

// Long enough for a thousand of the shortest runs, and short enough for some hundreds of cases.
constexpr double kLeastSeconds = 0.03;

struct TimeCatcher final : benchmark::BenchmarkReporter {
  double milliseconds = 0;

  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    milliseconds = runs.front().GetAdjustedRealTime();
  }
};

}  // namespace

Series own_kernel(std::string name) { return {std::move(name), std::string(kOwnFamily), ""}; }
Series baseline(const std::string& name) { return {name, name, ""}; }

Testbed::Testbed(gpu::Backend backend, Measure measure, const Settings& settings, Result& result)
    : context_({.backend = backend}), measure_(measure), settings_(settings), result_(result) {
  context_.preload();
  if (!context_.ok()) {
    throw std::runtime_error(context_.status().message +
                             " (--gc gpu=emulated counts the kernels' work without one)");
  }
  if (on_device()) {
    const gpu::DeviceInfo& info = context_.info();
    result.machine["gpu"] = fmt::format("{}, {} multiprocessors, {} MiB", info.name, info.multiprocessors,
                                        info.memory_bytes / kMiB);
  } else {
    note(result,
         "Emulated: small inputs, and counts of work, not speeds. CUB and the CPU baselines are left out.");
  }
}

bool Testbed::wants(const std::string& name, const std::vector<std::string>& own_series) const {
  return settings_.wants_case(name) || std::ranges::any_of(own_series, [&](const auto& series) {
           return settings_.wants_case(name + '/' + series);
         });
}

double Testbed::compare(const std::string& group, const std::string& name, const std::vector<Trial>& trials) {
  std::vector<Contender> contenders;
  for (const Trial& trial : trials) {
    if (!trial.series.is_peer() && !wants(name, {trial.series.name})) continue;
    contenders.push_back({trial.series, [&] {
                            Run run = timed() ? time(trial) : count_work(trial);
                            finish();
                            trial.check();
                            return run;
                          }});
  }
  const size_t first_run = result_.runs.size();
  interleave(result_, group_name(group), name, contenders, repeat());

  double least = INFINITY;
  for (const Run& run : std::span(result_.runs).subspan(first_run)) {
    if (run.series != trials[0].series.name) continue;
    if (!run.error.empty()) return INFINITY;
    least = std::min(least, run.figures.at(timed() ? "time_ms" : "words_moved"));
  }
  return least;
}

// Runs follow each other down the stream and the last is waited for, so the time is the larger of the host's
// and the device's, with allocation and all other set-up in it.
Run Testbed::time(const Trial& trial) {
  trial.run();  // Fills the memory pool.
  finish();
  trial.check();
  finish();
  const auto body = [&](benchmark::State& state) {
    auto left = state.max_iterations;
    for ([[maybe_unused]] const auto iteration : state) {
      trial.run();
      if (--left == 0) context_.wait();
    }
  };
  benchmark::RegisterBenchmark("trial", body)
      ->MinTime(kLeastSeconds)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
  TimeCatcher catcher;
  benchmark::RunSpecifiedBenchmarks(&catcher, "trial");
  benchmark::ClearRegisteredBenchmarks();
  Run run;
  run.figures["time_ms"] = catcher.milliseconds;
  return run;
}

Run Testbed::count_work(const Trial& trial) {
  const gpu::Counters before = context_.counters();
  trial.run();
  const gpu::Counters& after = context_.counters();
  Run run;
  run.figures["atomics"] = after.atomics - before.atomics;
  run.figures["launches"] = after.launches - before.launches;
  run.figures["words_moved"] = after.words_moved - before.words_moved;
  return run;
}

void Testbed::finish() {
  if (const gpu::Status status = context_.recover(); !status.ok()) throw std::runtime_error(status.message);
}

void Testbed::expect(const gpu::Buffer<uint32_t>& output, const Words& expected) {
  Words seen = output.to_host();
  context_.fill_bytes(output.span(), 0xEE);
  finish();
  expect_equal(seen, expected);
}

void expect_equal(Words& output, const Words& expected) {
  const size_t same = std::ranges::mismatch(output, expected).in1 - output.begin();
  std::ranges::fill(output, 0xEEEEEEEE);
  if (same != expected.size() || same != output.size()) {
    throw std::runtime_error(fmt::format("wrong result at item {} of {}", same, expected.size()));
  }
}

}  // namespace jackdaw::bench
