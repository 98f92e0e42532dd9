#include "bench/scaling/scaling.hpp"

#include <fmt/format.h>

#include <array>

#include "bench/lab/statistics.hpp"
#include "bench/pauses/subject.hpp"
#include "gc/scheduler/victim.hpp"

namespace jackdaw::bench {
namespace {

constexpr unsigned kMostSimulatedWorkers = 256;
constexpr std::array kShapes{"tree-shuffled", "graph",
                             "raw-heavy"};  // few wide tasks, many, and bodies to defer

struct Policy {
  const char* options;
  StealPolicy steal;
  TerminationPolicy termination;
};

constexpr std::array kPolicies{
    Policy{"", StealPolicy::best_of_many, TerminationPolicy::spinless},
    Policy{"steal=best-of-2", StealPolicy::best_of_2, TerminationPolicy::spinless},
    Policy{"termination=spin", StealPolicy::best_of_many, TerminationPolicy::spin},
    Policy{"steal=best-of-2,termination=spin", StealPolicy::best_of_2, TerminationPolicy::spin}};

// 1, 2, 4 and so on, and `most` itself.
std::vector<unsigned> doublings(unsigned most) {
  std::vector<unsigned> counts;
  for (unsigned count = 1; count < most; count *= 2) counts.push_back(count);
  counts.push_back(most);
  return counts;
}

// A baseline is a family of its own, so that the tables give the default's gain over it.
Series baseline(const std::string& name) { return {name, name, jd_version()}; }

Run run_simulation(const Blueprint& blueprint, const SimulatedPolicy& policy, const Costs& costs) {
  const SimulatedPause pause = simulate(blueprint, policy, costs);
  Run run;
  run.flags = fmt::format("{} samples, seed {}; {}", policy.samples, policy.seed, costs.describe());
  run.figures = {{"simulated_ms", pause.ms},
                 {"simulated_spinning_ms", pause.spinning_ms},
                 {"steal_attempts", pause.steal_attempts},
                 {"steal_successes", pause.steal_successes}};
  return run;
}

class ScalingExperiment {
 public:
  ScalingExperiment(const Settings& settings, NodeId nodes, const ScalingSettings& scaling, Result& result)
      : settings_(settings), nodes_(nodes), scaling_(scaling), result_(result) {}

  void measure(const Shape& shape) {
    std::optional<Subject> subject;
    const auto sweep = [&](const std::string& group, const std::string& stem, unsigned most,
                           const char* figure, auto contenders) {
      const size_t first = result_.runs.size();
      for (const unsigned workers : doublings(most)) {
        const std::string name = fmt::format("{}/{}/{}", stem, shape.name, workers);
        if (!settings_.wants_case(name)) continue;
        if (!subject) subject.emplace(shape, nodes_);
        interleave(result_, fmt::format("{} on {} nodes", group, nodes_), name, contenders(workers),
                   settings_.repeat);
      }
      add_speedups(std::span(result_.runs).subspan(first), figure);
    };
    sweep("Real workers", "real/minor", settings_.workers, "pause_ms",
          [&](unsigned workers) { return real(*subject, JD_MINOR, workers); });
    sweep("Real workers", "real/full", settings_.workers, "pause_ms",
          [&](unsigned workers) { return real(*subject, JD_FULL, workers); });
    sweep("Simulated workers", "simulated", kMostSimulatedWorkers, "simulated_ms",
          [&](unsigned workers) { return simulated(subject->blueprint, workers); });
  }

 private:
  std::vector<Contender> real(const Subject& subject, jd_collection kind, unsigned workers) const {
    std::vector<Contender> all;
    for (const std::string& gc : settings_.gc) {
      for (const Policy& policy : kPolicies) {
        const std::string options = join_options(gc, policy.options);
        all.push_back(subject.contender(kind, static_cast<int>(workers), options));
        if (options != gc) all.back().series = baseline(options);
      }
    }
    return all;
  }

  std::vector<Contender> simulated(const Blueprint& blueprint, unsigned workers) const {
    std::vector<Contender> all;
    const auto add = [&](const Series& series, unsigned samples, TerminationPolicy termination) {
      SimulatedPolicy policy{workers, samples, termination, 0};
      all.push_back({series, [&, policy]() mutable {
                       ++policy.seed;
                       return run_simulation(blueprint, policy, scaling_.costs);
                     }});
    };
    for (const Policy& policy : std::span(kPolicies).first(scaling_.samples.empty() ? kPolicies.size() : 1))
      add(all.empty() ? own_series("") : baseline(policy.options), sample_count(policy.steal, workers),
          policy.termination);
    for (const unsigned samples : scaling_.samples)
      add(baseline(fmt::format("{} samples", samples)), std::min(samples, workers - 1),
          TerminationPolicy::spinless);
    return all;
  }

  // Over the same series' median with one worker.
  static void add_speedups(std::span<Run> runs, const std::string& figure) {
    std::map<std::string, std::vector<double>> alone;
    for (const Run& run : runs)
      if (run.name.ends_with("/1") && run.error.empty()) alone[run.series].push_back(run.figures.at(figure));
    for (Run& run : runs)
      if (alone.contains(run.series) && run.error.empty())
        run.figures["speedup"] = Estimate::median(alone[run.series]).value() / run.figures.at(figure);
  }

  const Settings& settings_;
  NodeId nodes_;
  const ScalingSettings& scaling_;
  Result& result_;
};

}  // namespace

void measure_scaling(const Settings& settings, NodeId nodes, const ScalingSettings& scaling, Result& result) {
  require_memory_for(nodes);
  ScalingExperiment experiment(settings, nodes, scaling, result);
  for (const auto shapes : {standard_shapes(), other_shapes()})
    for (const Shape& shape : shapes)
      if (std::ranges::count(kShapes, shape.name) > 0) experiment.measure(shape);
}

}  // namespace jackdaw::bench
