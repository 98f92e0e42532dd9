// The command line of jackdaw-bench.

#include <jackdaw/jackdaw.h>
#include <sched.h>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>

#include "bench/kernels/kernels.hpp"
#include "bench/lab/experiment.hpp"
#include "bench/lab/machine.hpp"
#include "bench/lab/result_file.hpp"
#include "bench/lab/text.hpp"
#include "bench/latency/latency.hpp"
#include "bench/pauses/offload.hpp"
#include "bench/pauses/pauses.hpp"
#include "bench/report/report.hpp"
#include "bench/report/summary.hpp"
#include "bench/scaling/scaling.hpp"
#include "bench/workloads/workloads.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kMaxRepeat = 1000;
constexpr int kMaxWorkers = 256;
constexpr double kMaxCostNs = 1e6;
constexpr double kMaxPercent = 1e6;

// An option that takes one value each time it is given.
template <class T>
CLI::Option* add_list(CLI::App& command, const char* name, std::vector<T>& list, const char* help) {
  return command.add_option(name, list, help)->allow_extra_args(false);
}

// CLI::Range lets NaN through.
CLI::Validator is_number() {
  return {[](const std::string& text) {
            return std::isnan(std::atof(text.c_str())) ? text + " is no number" : "";
          },
          ""};
}

template <class T, class Bound>
CLI::Option* add_number(CLI::App& command, const char* name, T& number, Bound least, Bound most,
                        const char* help) {
  return command.add_option(name, number, help)->check(is_number())->check(CLI::Range(least, most));
}

class Program {
 public:
  Program() {
    app_.set_version_flag("--version", jd_version());
    app_.require_subcommand(0, 1);  // so that a misspelt command is named
    add_pauses();
    add_workloads();
    add_latency();
    add_scaling();
    add_kernels();
    add_calibrate();
    add_report();
  }

  int run(int argc, char** argv) {
    command_line_ = "jackdaw-bench " + join({argv + 1, argv + argc}, " ");
    // What follows the dashes is another program's command line.
    if (argc > 1 && argv[1] == std::string_view("workloads")) {
      char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
      if (dashes == argv + argc - 1) throw UsageError("a command must follow --");
      if (dashes != argv + argc) workloads_.embedder.assign(dashes + 1, argv + argc);
      argc = static_cast<int>(dashes - argv);
    }
    try {
      app_.parse(argc, argv);
      if (app_.get_subcommands().empty()) throw CLI::RequiredError("A command");
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    return status_;
  }

 private:
  void add_pauses() {
    CLI::App& command = add_measurement("pauses", "Time one collection of each heap shape, beside HotSpot",
                                        [this](Result& result) {
                                          offload_ ? measure_offload(settings_, live_mib_, result)
                                                   : measure_pauses(settings_, shapes_, result);
                                        });
    add_nodes_option(command);
    command.add_option("--shapes", shapes_.shapes, "Which shapes")
        ->check(CLI::IsMember({"standard", "other", "all", "empty", "bounds"}))
        ->capture_default_str();
    add_peer_options(command);
    CLI::Option* offload = command.add_flag("--offload", offload_, "Compare gpu=on with gpu=off instead")
                               ->excludes("--nodes", "--shapes", "--peer");
    add_list(command, "--live", live_mib_, "Its sizes of live data, in MiB (default: 16 to 8192)")
        ->delimiter(',')
        ->check(CLI::Range(kMinLiveMib, kMaxLiveMib))
        ->needs(offload);
  }

  void add_workloads() {
    CLI::App& command =
        add_measurement("workloads", "Run whole programs on Jackdaw and its peers", [this](Result& result) {
          for (const char* name : {"--heap", "--sweep", "--least-heap", "--shrink", "--language", "PROGRAM"})
            if (!workloads_.embedder.empty() && app_.get_subcommand("workloads")->count(name) > 0)
              throw UsageError(std::string(name) + " does not go with -- COMMAND");
          measure_workloads(settings_, workloads_, result);
        });
    command.footer("After --, a command and its arguments: a program of your own that embeds the heap.");
    CLI::Option* heap =
        add_list(command, "--heap", workloads_.heap_factors, "Heap sizes, as multiples of the live data")
            ->delimiter(',')
            ->check(is_number())
            ->check(CLI::Range(0.5, 100.0))
            ->default_str("2,3");
    CLI::Option* sweep =
        command.add_flag("--sweep", workloads_.sweep, "Heaps from 1.2 to 6 times the live data")
            ->excludes(heap);
    CLI::Option* least =
        command.add_flag("--least-heap", workloads_.least_heap, "Find the least heap that completes")
            ->excludes(heap, sweep);
    add_number(command, "--shrink", workloads_.shrink, 0, kMaxShrink, "Halve each workload this many times");
    command.add_option("--language", workloads_.language, "C, C++ and Java; or Scheme")
        ->check(CLI::IsMember({"native", "scheme", "all"}))
        ->capture_default_str();
    command.add_option("PROGRAM", workloads_.programs, "Scheme programs to run instead")
        ->check(CLI::ExistingFile)
        ->excludes(heap, sweep, least);
    add_baseline_option(command);
    add_peer_options(command);
  }

  void add_latency() {
    CLI::App& command =
        add_measurement("latency", "Serve requests on a schedule, on Jackdaw and its peers",
                        [this](Result& result) { measure_latency(settings_, latency_, result); });
    add_number(command, "--live", latency_.live_mib, 1, kMaxLiveDataMib, "The live data, in MiB")
        ->capture_default_str();
    add_number(command, "--heap", latency_.heap_factor, 0.5, 100.0,
               "The heap, as a multiple of the live data")
        ->capture_default_str();
    add_list(command, "--rate", latency_.rates, "Requests a second; or max (back to back), light or half")
        ->delimiter(',')
        ->check(CLI::IsMember({"max", "light", "half"}) | CLI::Range(1, kMaxRate))
        ->default_str("max,light,half");
    add_number(command, "--seconds", latency_.seconds, 0.001, 86400.0,
               "Time each run for at least this long (default: 5)");
    add_number(command, "--collections", latency_.collections, 0, kMaxRepeat,
               "And for this many old collections (default: 3, or none with --seconds)");
    add_number(command, "--mutators", latency_.mutators, 1, kMaxWorkers, "Threads that serve requests")
        ->capture_default_str();
    add_number(command, "--cpus", cpus_, 1, CPU_SETSIZE, "Run everything on this many CPUs");
    command.add_option("--wait", latency_.wait, "What a mutator does until its next request")
        ->check(CLI::IsMember({"spin", "sleep"}))
        ->capture_default_str();
    add_baseline_option(command);
    add_peer_options(command);
  }

  void add_scaling() {
    CLI::App& command = add_measurement(
        "scaling", "Time pauses against the number of workers, real and simulated",
        [this](Result& result) { measure_scaling(settings_, shapes_.nodes, scaling_, result); });
    add_nodes_option(command);
    add_list(command, "--samples", scaling_.samples, "Simulate thieves that compare this many queues")
        ->delimiter(',')
        ->check(CLI::Range(1, kMaxWorkers));
    add_number(command, "--steal-ns", scaling_.costs.steal, 0.0, kMaxCostNs, "A simulated steal's cost")
        ->capture_default_str();
    add_number(command, "--remote-miss-ns", scaling_.costs.remote_miss, 0.0, kMaxCostNs,
               "A simulated miss's cost across nodes")
        ->capture_default_str();
  }

  void add_kernels() {
    CLI::App& command =
        add_measurement("kernels", "Time the GPU library's kernels, beside their baselines",
                        [this](Result& result) { measure_kernels(settings_, kernels_, result); });
    add_list(command, "--graph", kernels_.graph_files,
             "Only search this SNAP edge list or Matrix Market file")
        ->type_name("FILE");
    command.add_option("--tree", kernels_.tree_file, "Use this decision tree instead of the device's own")
        ->type_name("FILE");
    command.remove_option(command.get_option("--workers"));
  }

  void add_calibrate() {
    CLI::App& command =
        add_measurement("calibrate", "Train Mix-and-Match's decision tree for this GPU",
                        [this](Result& result) { calibrate_kernels(settings_, kernels_, result); });
    command.add_option("--tree", kernels_.tree_file, "Save the tree here instead of as the device's own")
        ->type_name("FILE");
    for (const char* name : {"--filter", "--list", "--workers"})
      command.remove_option(command.get_option(name));
  }

  void add_report() {
    CLI::App& command = *app_.add_subcommand("report", "Explain a log, show a result, or gate a change");
    command
        .add_option("FILE", report_.inputs,
                    "A result of --json; a log of Jackdaw, HotSpot or Go; or a folder of repeats")
        ->required();
    CLI::Option* pool = command.add_flag("--pool", report_.pool, "Take all the files as repeats of one run");
    add_gate_option(
        command,
        "Given BASE and NEW, exit with 1 if NEW is worse by more than this, or lacks or failed a case")
        ->excludes(pool);
    add_output_options(command);
    command.callback([this] { status_ = report(report_, outputs_) ? 0 : 1; });
  }

  // A command that fills in a result.
  CLI::App& add_measurement(const std::string& name, const std::string& help,
                            const std::function<void(Result&)>& measure) {
    CLI::App& command = *app_.add_subcommand(name, help);
    add_list(command, "--gc", settings_.gc, "Heap options of one series; give it again for another")
        ->type_name("OPTIONS");
    add_list(command, "--filter", settings_.filters,
             "Only cases whose name has this text; $ is the name's end");
    command.add_flag("--list", list_, "Print the names of the cases, and run none");
    add_number(command, "--repeat", settings_.repeat, 1, kMaxRepeat, "Samples of each case and series")
        ->capture_default_str();
    add_number(command, "--workers", settings_.workers, 1, kMaxWorkers,
               "Collector threads on each side (default: the cores)");
    command.add_option("--json", outputs_.json, "Write the samples to this file")->type_name("FILE");
    add_output_options(command);
    command.callback([=, this] { run_measurement(name, measure); });
    return command;
  }

  void add_nodes_option(CLI::App& command) {
    add_number(command, "--nodes", shapes_.nodes, kMinNodes, kMaxNodes, "The size of each shape")
        ->capture_default_str();
  }

  void add_baseline_option(CLI::App& command) {
    CLI::Option* baseline =
        command
            .add_option("--baseline", settings_.baseline, "Also run on the Jackdaw that is installed here")
            ->type_name("PREFIX");
    add_gate_option(command, "Exit with 1 if this build is worse than the baseline by more than this")
        ->needs(baseline);
  }

  CLI::Option* add_gate_option(CLI::App& command, const char* help) {
    return add_number(command, "--fail-above", report_.fail_above, 0.0, kMaxPercent, help)
        ->type_name("PERCENT");
  }

  void add_peer_options(CLI::App& command) {
    command.add_flag("--no-peers", settings_.no_peers, "Time Jackdaw alone");
    add_list(command, "--peer", settings_.peer_filters, "Only peers whose name has this text");
    add_list(command, "--peer-flags", settings_.peer_flags,
             "JVM flags, or NAME=VALUE variables, for those peers")
        ->type_name("PEER:WORDS");
    command
        .add_option_function<int>(
            "--timeout", [this](int seconds) { settings_.time_limit = std::chrono::seconds(seconds); },
            "Kill a run's process after this many seconds")
        ->check(CLI::PositiveNumber)
        ->default_str(std::to_string(kDefaultTimeLimit.count()));
  }

  void add_output_options(CLI::App& command) {
    add_list(command, "--figure", outputs_.figures, "Print this figure instead of the usual ones, or 'all'");
    command.add_flag("--explain", outputs_.explain, "Explain the worst pauses of every case");
    command.add_option("--html", outputs_.html, "Write the report as one page")->type_name("FILE");
    command.add_option("--csv", outputs_.csv, "Write every median and ratio")->type_name("FILE");
    command.add_option("--svg", outputs_.svg, "Write the chart of the first table")->type_name("FILE");
    command.add_option("--hgrm", outputs_.hgrm, "Write latencies as HdrHistogram's percentile text")
        ->type_name("FOLDER");
  }

  void run_measurement(const std::string& name, const std::function<void(Result&)>& measure) {
    if (cpus_ > 0) restrict_cpus(cpus_);
    settings_.complete();
    std::vector<std::string> inputs = workloads_.programs, listed;
    append(inputs, kernels_.graph_files);
    append(inputs, workloads_.embedder);
    if (!kernels_.tree_file.empty()) inputs.push_back(kernels_.tree_file);
    outputs_.check(inputs);
    if (list_) settings_.list_case = [&](const std::string& one) { add_once(listed, one); };
    Result result;
    result.command = name;
    result.command_line = command_line_;
    result.version = jd_version();
    result.date = current_date();
    result.machine = describe_machine();
    measure(result);
    const auto timed_on_emulator = [](const Run& run) {
      return run.flags.find("emulated") != std::string::npos &&
             (run.figures.contains("pause_ms") || run.figures.contains("total_ms"));
    };
    if (std::ranges::any_of(result.runs, timed_on_emulator))
      note(result, "Times under gpu=emulated are a CPU's, running the emulator. They say nothing of a GPU.");
    if (result.runs.empty() && listed.empty() && !settings_.filters.empty())
      throw UsageError("no case matches --filter " + join(settings_.filters, ", "));

    for (const std::string& one : listed) std::puts(one.c_str());
    if (list_) return;

    if (!outputs_.json.empty()) write_file(outputs_.json, to_json_text(result));
    present({result}, outputs_);
    status_ = list_failures(result).empty() ? 0 : 1;
    if (report_.fail_above && !gate_against_baseline(result, *report_.fail_above, outputs_)) status_ = 1;
  }

  CLI::App app_{"Measures Jackdaw's pauses, beside other collectors.", "jackdaw-bench"};
  Settings settings_;
  ShapeSettings shapes_;
  bool offload_ = false;
  std::vector<size_t> live_mib_;
  WorkloadSettings workloads_;
  LatencySettings latency_;
  int cpus_ = 0;
  ScalingSettings scaling_;
  KernelSettings kernels_;
  Outputs outputs_;
  ReportSettings report_;
  bool list_ = false;
  std::string command_line_;
  int status_ = 0;
};

}  // namespace
}  // namespace jackdaw::bench

int main(int argc, char** argv) {
  try {
    jackdaw::bench::clean_up_on_signals();
    return jackdaw::bench::Program().run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "jackdaw-bench: %s\n", error.what());
    return dynamic_cast<const jackdaw::bench::UsageError*>(&error) ? 2 : 1;
  }
}
