// The command line of jackdaw-bench.

#include <fmt/core.h>
#include <jackdaw/jackdaw.h>

#include <CLI/CLI.hpp>

#include <functional>

#include "bench/lab/experiment.hpp"
#include "bench/lab/machine.hpp"
#include "bench/lab/result_file.hpp"
#include "bench/lab/text.hpp"
#include "bench/pauses/pauses.hpp"
#include "bench/pauses/shapes.hpp"
#include "bench/report/summary.hpp"
#include "bench/workloads/workloads.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kMaxRepeat = 1000;
constexpr int kMaxWorkers = 256;

class Program {
 public:
  Program() {
    app_.set_version_flag("--version", jd_version());
    app_.require_subcommand(1);

    CLI::App* pauses =
        add_measurement("pauses", "Time one collection of each heap shape, beside HotSpot", {"pause_ms"},
                        [this](Result& result) { measure_pauses(settings_, shapes_, result); });
    add_shape_options(*pauses);
    add_peer_options(*pauses);

    CLI::App* workloads =
        add_measurement("workloads", "Run whole programs on Jackdaw and its peers",
                        {"pause_max_ms", "paused_ms", "total_ms", "latency_max_ms", "least_heap_over_live"},
                        [this](Result& result) { measure_workloads(settings_, workloads_, result); });
    add_workload_options(*workloads);
    add_peer_options(*workloads);
  }

  int run(int argc, char** argv) {
    command_line_ = "jackdaw-bench " + join({argv + 1, argv + argc}, " ");
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    return status_;
  }

 private:
  // A command that fills in a result. It prints a table for each of `figures`; with none named, for all.
  CLI::App* add_measurement(const std::string& name, const std::string& help,
                            const std::vector<std::string>& figures,
                            const std::function<void(Result&)>& measure) {
    CLI::App* command = app_.add_subcommand(name, help);
    const auto add_list = [&](const char* option, std::vector<std::string>& list, const char* text) {
      return command->add_option(option, list, text)->allow_extra_args(false);
    };
    add_list("--gc", settings_.gc, "Heap options of one series; give it again for another")
        ->type_name("OPTIONS");
    add_list("--filter", settings_.filters, "Only cases whose name has this text; $ is the name's end");
    add_list("--figure", figures_, "Print this figure instead of the usual ones, or 'all'");
    command->add_option("--repeat", settings_.repeat, "Samples of each case and series")
        ->check(CLI::Range(1, kMaxRepeat))
        ->capture_default_str();
    command->add_option("--workers", settings_.workers, "Collector threads on each side (default: the cores)")
        ->check(CLI::Range(1, kMaxWorkers));
    command->add_option("--json", json_, "Write the samples to this file")->type_name("FILE");
    command->callback([=, this] { run_measurement(name, figures_.empty() ? figures : figures_, measure); });
    return command;
  }

  void add_shape_options(CLI::App& command) {
    command.add_option("--nodes", shapes_.nodes, "The size of each shape")
        ->check(CLI::Range(kMinNodes, kMaxNodes))
        ->capture_default_str();
    command.add_option("--shapes", shapes_.shapes, "Which shapes")
        ->check(CLI::IsMember({"standard", "other", "all"}))
        ->capture_default_str();
  }

  void add_workload_options(CLI::App& command) {
    CLI::Option* heap =
        command.add_option("--heap", workloads_.heap_factors, "Heap sizes, as multiples of the live data")
            ->allow_extra_args(false)
            ->delimiter(',')
            ->check(CLI::Range(0.5, 100.0))
            ->default_str("2,3");
    CLI::Option* sweep =
        command.add_flag("--sweep", workloads_.sweep, "Heaps from 1.2 to 6 times the live data")
            ->excludes(heap);
    command.add_flag("--least-heap", workloads_.least_heap, "Find the least heap that completes")
        ->excludes(heap, sweep);
    command.add_option("--shrink", workloads_.shrink, "Halve each workload this many times")
        ->check(CLI::Range(0, kMaxShrink));
  }

  void add_peer_options(CLI::App& command) {
    command.add_flag("--no-peers", settings_.no_peers, "Time Jackdaw alone");
    command.add_option("--peer", settings_.peer_filters, "Only peers whose name has this text")
        ->allow_extra_args(false);
  }

  void run_measurement(const std::string& name, const std::vector<std::string>& figures,
                       const std::function<void(Result&)>& measure) {
    settings_.complete();
    Result result;
    result.command = name;
    result.command_line = command_line_;
    result.version = jd_version();
    result.date = current_date();
    result.machine = describe_machine();
    measure(result);
    if (result.runs.empty()) throw UsageError("no case matches --filter " + join(settings_.filters, ", "));

    for (const Grid& grid : arrange(result)) {
      const bool all = figures.empty() || figures[0] == "all";
      for (const std::string& figure : all ? grid.figures : figures)
        if (std::ranges::count(grid.figures, figure) > 0)
          fmt::print("\n{}", to_markdown(tabulate(grid, figure)));
    }
    for (const std::string& failure : list_failures(result)) {
      fmt::print(stderr, "{}\n", failure);
      status_ = 1;
    }
    if (!json_.empty()) write_file(json_, to_json_text(result));
  }

  CLI::App app_{"Measures Jackdaw's pauses, beside other collectors.", "jackdaw-bench"};
  Settings settings_;
  ShapeSettings shapes_;
  WorkloadSettings workloads_;
  std::vector<std::string> figures_;
  std::string json_;
  std::string command_line_;
  int status_ = 0;
};

}  // namespace
}  // namespace jackdaw::bench

int main(int argc, char** argv) {
  try {
    return jackdaw::bench::Program().run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "jackdaw-bench: %s\n", error.what());
    return dynamic_cast<const jackdaw::bench::UsageError*>(&error) ? 2 : 1;
  }
}
