#include "bench/latency/latency.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include "bench/lab/figures.hpp"
#include "bench/lab/machine.hpp"
#include "bench/lab/statistics.hpp"
#include "bench/lab/text.hpp"
#include "bench/lab/transcript.hpp"
#include "bench/peers/go.hpp"
#include "bench/peers/hotspot.hpp"

namespace jackdaw::bench {
namespace {

constexpr double kLeastSeconds = 5;
constexpr int kMostMs = 180'000;              // of a run that waits for its old collections
constexpr int kLeastRepresentativeMib = 128;  // of live data
constexpr size_t kLeastHeapMib = 8;
constexpr double kLightShareOfZgc =
    1.0 / 3;                              // back to back it also counts on stalls, so half may be too much
constexpr double kLightShareOfOwn = 0.1;  // where there is no ZGC to ask

struct ServerSize {
  const char* name;
  size_t item_bytes;  // in Jackdaw's layout
};

constexpr std::array kServers{ServerSize{"cache", 248}, ServerSize{"tree", 272}, ServerSize{"queue", 224},
                              ServerSize{"buffers", 428}};

// A collector that can run a server, given the arguments that all languages share.
struct Runner {
  Series series;
  std::function<Run(const Command& arguments)> run;
};

double round_to_two_digits(double rate) {
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(rate)) - 1));
  return std::max(1.0, std::round(rate / unit)) * unit;
}

std::string describe_load(const std::string& rate) {
  if (rate == "max") return "Back to back";
  if (rate == "light") return "A light load";
  return rate == "half" ? "Half of Jackdaw's capacity" : rate + " requests a second";
}

void add_cycle_figures(Run& run, std::span<const CycleCost> cycles) {
  double cpu_ms = 0, on_cpu = 0;
  for (const CycleCost& cycle : cycles) {
    cpu_ms += cycle.cpu_ms;
    on_cpu += !cycle.on_device;
  }
  if (cycles.empty()) return;
  run.figures["cycle_cpu_ms"] = cpu_ms / static_cast<double>(cycles.size());
  run.figures["cpu_marked_share"] = on_cpu / static_cast<double>(cycles.size());
}

class LatencyExperiment {
 public:
  LatencyExperiment(const Settings& settings, const LatencySettings& latency, size_t heap_mib, Result& result)
      : settings_(settings),
        latency_(latency),
        heap_mib_(heap_mib),
        result_(result),
        hotspot_(settings, HotSpot::Collectors::for_servers, "Servers", result),
        go_(settings, result) {
    for (const Build& build : settings.builds())
      runners_.push_back(
          {build.series, [=, this](const Command& words) { return run_jackdaw(build, words); }});
    for (const HotSpot::Collector& collector : hotspot_.collectors()) {
      runners_.push_back({collector.series, [this, &collector](const Command& arguments) {
                            return hotspot_.run(collector, heap_mib_, concurrent_threads(collector),
                                                arguments);
                          }});
    }
    if (go_.series())
      runners_.push_back({*go_.series(), [this](const Command& words) { return go_.run(heap_mib_, words); }});
  }

  void measure(const ServerSize& server) {
    answers_.clear();
    capacities_.clear();
    for (const std::string& load : latency_.rates) {
      const std::string name = fmt::format("{}/{}", server.name, load);
      if (!settings_.wants_case(name)) continue;
      std::vector<Contender> contenders;
      contenders.reserve(runners_.size());
      for (const Runner& runner : runners_)
        contenders.push_back({runner.series, [&] { return sample(runner, server, rate_of(load, server)); }});
      const std::string group =
          fmt::format("{}: {} MiB alive, {} mutator{}", describe_load(load), latency_.live_mib,
                      latency_.mutators, latency_.mutators == 1 ? "" : "s");
      interleave(result_, group, name, contenders, settings_.repeat);
    }
  }

 private:
  // Collector threads that run beside the mutators get the cores that those leave.
  Command concurrent_threads(const HotSpot::Collector& collector) const {
    if (collector.series.name.starts_with("G1")) return {};
    return {fmt::format("-XX:ConcGCThreads={}", std::max(1, settings_.workers - latency_.mutators))};
  }

  Run run_jackdaw(const Build& build, const Command& arguments) const {
    Command command = build.command("server-jackdaw");
    append(command, arguments);
    command.push_back(join_options(fmt::format("min-heap={0}m,max-heap={0}m,workers={1},log={2}", heap_mib_,
                                               settings_.workers, (logs_.path() / "pauses").string()),
                                   build.gc));
    const std::string log = last_option(command.back(), "log");
    const Finished finished = execute(command, settings_.time_limit);
    Log parsed = parse_pause_log(read_file(log), log);
    const std::vector<CycleCost> costs = std::move(parsed.cycle_costs);
    Run run = read_transcript(finished, std::move(parsed));
    add_cycle_figures(run, std::span(costs).last(run.cycles.size()));  // those before were of the warm-up
    return run;
  }

  Run sample(const Runner& runner, const ServerSize& server, double rate) {
    const size_t items =
        std::max<size_t>(1, latency_.live_mib * kMiB / server.item_bytes / latency_.mutators);
    const int collections = latency_.collections.value_or(latency_.seconds ? 0 : kWantedOldCollections);
    Run run = runner.run({server.name, std::to_string(items), std::to_string(latency_.mutators),
                          fmt::format("{:.0f}", rate), latency_.wait,
                          std::to_string(std::lround(latency_.seconds.value_or(kLeastSeconds) * 1000)),
                          std::to_string(kMostMs), std::to_string(collections)});
    if (answers_.empty()) answers_ = run.got["answers"];
    if (run.got["answers"] != answers_)
      throw std::runtime_error("its answers differ from those of the first series that ran");
    add_figures(run);
    run.figures["heap_mib"] = heap_mib_;
    if (rate > 0)
      run.figures["offered_per_s"] = rate;
    else
      capacities_[runner.series.name].push_back(run.figures.at("requests_per_s"));
    return run;
  }

  // From this server's runs back to back, or else from one that is made for the purpose.
  double capacity(const Runner& runner, const ServerSize& server) {
    if (!capacities_.contains(runner.series.name)) sample(runner, server, 0);
    return Estimate::median(capacities_.at(runner.series.name)).value();
  }

  double rate_of(const std::string& load, const ServerSize& server) {
    if (load == "max") return 0;
    if (load == "half") return round_to_two_digits(capacity(runners_.front(), server) / 2);
    if (load != "light") return std::stod(load);
    const auto zgc = std::ranges::find(runners_, "ZGC", [](const Runner& one) { return one.series.name; });
    if (zgc != runners_.end()) return round_to_two_digits(capacity(*zgc, server) * kLightShareOfZgc);
    note(result_, "ZGC does not take part, so the light load is a tenth of Jackdaw's capacity.");
    return round_to_two_digits(capacity(runners_.front(), server) * kLightShareOfOwn);
  }

  const Settings& settings_;
  const LatencySettings& latency_;
  size_t heap_mib_;
  Result& result_;
  HotSpot hotspot_;
  Go go_;
  ScratchFolder logs_{ScratchFolder::Place::memory};
  std::vector<Runner> runners_;
  std::string answers_;                                    // of the present server
  std::map<std::string, std::vector<double>> capacities_;  // of the present server, by series
};

}  // namespace

void measure_latency(const Settings& settings, const LatencySettings& latency, Result& result) {
  const size_t heap_mib =
      std::max(kLeastHeapMib, static_cast<size_t>(std::ceil(latency.live_mib * latency.heap_factor / 2)) * 2);
  settings.check_peers(HotSpot::names(HotSpot::Collectors::for_servers), {"Go"});
  require_memory(heap_mib);
  if (latency.live_mib < kLeastRepresentativeMib && settings.wants_peers()) note(result, kShrunken);
  result.idle_hiccups = measure_idle_hiccups();
  LatencyExperiment experiment(settings, latency, heap_mib, result);
  for (const ServerSize& server : kServers) experiment.measure(server);
}

}  // namespace jackdaw::bench
