#include "bench/workloads/workloads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/lab/figures.hpp"
#include "bench/lab/machine.hpp"
#include "bench/lab/text.hpp"
#include "bench/lab/transcript.hpp"
#include "bench/peers/hotspot.hpp"
#include "bench/workloads/embedder.hpp"
#include "bench/workloads/scheme.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kWarmUpShrink = 3;     // an eighth of the work lets the JIT compile everything hot
constexpr size_t kLeastHeapMib = 8;  // every collector here starts in this much
constexpr std::array kSweep{1.2, 1.5, 2.0, 3.0, 4.0, 6.0};
constexpr double kSearchLimit = 8;         // times the live data
constexpr double kSearchPrecision = 1.05;  // the least heap is found to within this factor

struct Workload {
  const char* name;
  const char* program;
  double live_mib;  // at its peak, in Jackdaw's layout
  bool copy_per_worker = false;
  bool needs_weak_references = false;
};

constexpr std::array kWorkloads{
    Workload{"gcbench", "gcbench", 16},
    Workload{.name = "gcbench-threads", .program = "gcbench", .live_mib = 16, .copy_per_worker = true},
    Workload{"binary-trees", "binary-trees", 96},
    Workload{"splay", "splay", 33.5},
    Workload{"message-ring", "message-ring", 198.5},
    Workload{"lru-cache", "lru-cache", 183.5},
    Workload{.name = "ephemerons", .program = "ephemerons", .live_mib = 34.5, .needs_weak_references = true}};

// A collector that can run a workload, given its arguments, in a heap of some size.
struct Runner {
  Series series;
  bool has_weak_references, has_heap_limit;
  std::function<Run(const Command& arguments, size_t heap_mib)> run;
};

Runner native_runner(const Series& series, const Command& program, const Settings& settings,
                     const std::string& options) {
  const auto run = [=, &settings](const Command& arguments, size_t heap_mib) {
    Command command = program;
    append(command, arguments);
    append(command, {std::to_string(heap_mib), std::to_string(settings.workers), options});
    return read_transcript(execute(command, settings.time_limit));
  };
  return {series, series.name != "bdwgc" && series.name != "mimalloc", series.name != "mimalloc", run};
}

// Bisects, on the assumption that a program which completes in one heap completes in any larger one.
Run find_least_heap(const Runner& runner, const Command& arguments, double live_mib) {
  auto enough = std::max(kLeastHeapMib, static_cast<size_t>(live_mib * kSearchLimit));
  auto too_small = std::max(kLeastHeapMib - 1, static_cast<size_t>(live_mib / 2));
  Run least;
  least.flags = runner.run(arguments, enough).flags;
  while (enough > too_small + 1 && enough > too_small * kSearchPrecision) {
    const size_t middle = std::max<size_t>(too_small + 1, std::lround(std::sqrt(enough * too_small)));
    try {
      least.flags = runner.run(arguments, middle).flags;
      enough = middle;
    } catch (const HeapTooSmall&) {
      too_small = middle;
    }
  }
  least.figures = {{"least_heap_mib", enough}, {"least_heap_over_live", enough / live_mib}};
  return least;
}

class NativeExperiment {
 public:
  NativeExperiment(const Settings& settings, const WorkloadSettings& workloads, Result& result)
      : settings_(settings),
        workloads_(workloads),
        result_(result),
        hotspot_(settings, HotSpot::Collectors::parallel_and_concurrent, "Workloads", result) {
    for (const Build& build : settings.builds())
      runners_.push_back(native_runner(build.series, build.command("workload-jackdaw"), settings, build.gc));
    for (const HotSpot::Collector& collector : hotspot_.collectors()) {
      runners_.push_back(
          {collector.series, true, true, [this, &collector](const Command& arguments, size_t heap_mib) {
             return hotspot_.run(collector, heap_mib, {}, arguments);
           }});
    }
    for (const std::string peer : {"bdwgc", "mimalloc"}) {
      if (!settings.wants_peer(peer)) continue;
      if (const Path program = support_folder() / ("workload-" + peer); exists(program))
        runners_.push_back(native_runner({peer, peer, ""}, settings.start(peer, {program}), settings, ""));
      else
        note(result, peer + " is left out: it was not found when jackdaw-bench was built.");
    }
  }

  void measure() {
    for (const Workload& workload : kWorkloads) add_cases(workload);
    interleave(result_, cases_, settings_.repeat);
  }

 private:
  void add_cases(const Workload& workload) {
    const int threads = workload.copy_per_worker ? settings_.workers : 1;
    const double live_mib = std::ldexp(workload.live_mib * threads, -workloads_.shrink);
    const Command arguments{workload.program, std::to_string(workloads_.shrink),
                            std::to_string(workloads_.shrink + kWarmUpShrink), std::to_string(threads)};
    if (workloads_.least_heap) {
      add_case(workload, workload.name,
               [=](const Runner& runner) { return find_least_heap(runner, arguments, live_mib); });
      return;
    }
    for (const double factor :
         workloads_.sweep ? std::vector(kSweep.begin(), kSweep.end()) : workloads_.heap_factors) {
      const size_t heap_mib =
          std::max(kLeastHeapMib, static_cast<size_t>(std::ceil(live_mib * factor / 2)) * 2);
      const std::string name = fmt::format("{}/{}x", workload.name, factor);
      if (settings_.wants_case(name)) require_memory(heap_mib);
      add_case(workload, name, [=](const Runner& runner) {
        Run run = runner.run(arguments, heap_mib);
        add_figures(run);
        if (runner.has_heap_limit) run.figures["heap_mib"] = heap_mib;
        return run;
      });
    }
  }

  void add_case(const Workload& workload, const std::string& name,
                const std::function<Run(const Runner&)>& sample) {
    if (!settings_.wants_case(name)) return;
    std::vector<Contender> contenders;
    for (const Runner& runner : runners_) {
      if (workload.needs_weak_references && !runner.has_weak_references) continue;
      if (workloads_.least_heap && !runner.has_heap_limit) continue;
      contenders.push_back({runner.series, [sample, &runner] { return sample(runner); }});
    }
    const std::string group = workloads_.group(workloads_.least_heap ? "Least heaps" : "Workloads");
    cases_.push_back({group, name, contenders});
  }

  const Settings& settings_;
  const WorkloadSettings& workloads_;
  Result& result_;
  HotSpot hotspot_;
  std::vector<Runner> runners_;
  std::vector<Case> cases_;
};

}  // namespace

std::string WorkloadSettings::group(const std::string& title) const {
  return shrink == 0 ? title : fmt::format("{} at 1/{} size", title, 1 << shrink);
}

void measure_workloads(const Settings& settings, const WorkloadSettings& workloads, Result& result) {
  std::string language = workloads.programs.empty() ? workloads.language : "scheme";
  if (!workloads.embedder.empty()) language.clear();
  const bool native = language == "native" || language == "all",
             scheme = language == "scheme" || language == "all";
  std::vector<std::string> jvms, others;
  if (native) jvms = HotSpot::names(HotSpot::Collectors::parallel_and_concurrent);
  if (native) append(others, {"bdwgc", "mimalloc"});
  if (scheme) append(others, {"Chez", "Guile"});
  settings.check_peers(jvms, others);

  result.idle_hiccups = measure_idle_hiccups();
  if (!workloads.embedder.empty()) measure_embedder(settings, workloads.embedder, result);
  if (native) NativeExperiment(settings, workloads, result).measure();
  if (scheme) measure_scheme(settings, workloads, result);
}

}  // namespace jackdaw::bench
