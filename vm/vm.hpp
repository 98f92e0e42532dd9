// The Scheme VM, as a library: it runs one program on a heap of its own.
#pragma once

#include <jackdaw/jackdaw.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace jackdaw::vm {

struct Options {
  enum class Mode { Program, Expression, Repl };

  Mode mode = Mode::Repl;
  std::vector<std::string> command_line;  // the program's path or the expressions' text, then the arguments
  std::vector<std::string> library_path;
  size_t overriding_folders = 0;      // this many of those win over the built-in SRFIs
  std::vector<std::string> preloads;  // files to `load` first
  std::string heap_options;
  std::string time_profile, allocation_profile;  // a path for at most one
  std::optional<sigset_t>
      ending_signals;  // the caller has blocked these, so that a profile is written after one
};

struct Outcome {
  int status;
  jd_stats stats;

  // Some thread is blocked in a system call, so the heap was left standing. End the process with _exit.
  bool has_stragglers;
};

// Throws std::invalid_argument if the heap cannot be created with those options, or a profile cannot be
// opened.
Outcome run(const Options&);

}  // namespace jackdaw::vm
