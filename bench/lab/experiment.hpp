// The settings that all commands share, and the loop that takes their samples.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/lab/process.hpp"
#include "bench/lab/result.hpp"

namespace jackdaw::bench {

// A wrong command line: the exit status is 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr const char* kBaseline = "baseline";  // the series and the family of --baseline

// A series that runs on Jackdaw: this build with one --gc, or the baseline.
struct Build {
  Series series;
  std::string gc;
  Path programs;  // the folder of its `jackdaw`

  // Starts one of the support programs. An install that lacks it runs ours, on its own library.
  Command command(const std::string& program) const;
  Command on_its_library(const Command& command) const;
};

struct Settings {
  std::vector<std::string> gc;  // the options of each series; complete() leaves at least one
  std::vector<std::string> filters;
  std::vector<std::string> peer_filters;
  std::vector<std::string> peer_flags;  // each as PEER:WORDS
  std::string baseline;                 // the prefix of another install of Jackdaw
  bool no_peers = false;
  int repeat = 3;
  int workers = 0;                                      // for every collector
  std::chrono::seconds time_limit = kDefaultTimeLimit;  // of each process that a run starts
  std::function<void(const std::string&)> list_case;    // if set, it is shown each case, and none is run

  // Checks the heap options and fills in the defaults that depend on the machine.
  void complete();

  // Refuses a --peer or --peer-flags that fits none of a command's peers, which are JVMs and others.
  void check_peers(const std::vector<std::string>& jvms, const std::vector<std::string>& others = {}) const;

  bool wants_case(const std::string& name) const;
  bool wants_peers() const { return !no_peers && !list_case; }
  bool wants_peer(const std::string& name) const;
  std::vector<Build> builds() const;

  // What --peer-flags gives this peer: the words that start with a dash, and the others, as NAME=VALUE.
  Command flags_for(const std::string& peer) const;
  Command variables_for(const std::string& peer) const;

  // The command, with those variables.
  Command start(const std::string& peer, const Command& command) const;
};

// The series that one --gc stands for.
Series own_series(const std::string& gc);

// `defaults`, then `overrides`: the heap takes the last value given for an option.
std::string join_options(const std::string& defaults, const std::string& overrides);

// The value that a heap would take for this option, or nothing.
std::string last_option(const std::string& options, const std::string& name);

struct Contender {
  Series series;
  std::function<Run()> run;  // an exception is recorded as the run's error
};

// Runs each contender `repeat` times and adds the runs to `result`. The contenders take turns, and each round
// starts one further on, so that a drift in the machine's speed favours none. One that fails is not repeated.
void interleave(Result& result, const std::string& group, const std::string& name,
                const std::vector<Contender>& contenders, int repeat);

struct Case {
  std::string group, name;
  std::vector<Contender> contenders;
};

// The same, but each round goes through all the cases, so that a slow spell of the machine spoils one repeat
// of several cases, and not every repeat of one.
void interleave(Result& result, const std::vector<Case>& cases, int repeat);

// Records a remark in the result, once, and shows it at once.
void note(Result& result, const std::string& text);

}  // namespace jackdaw::bench
