// The `jackdaw` command.
#include <getopt.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>
#include <stdexcept>

#include "vm/runtime/memory.hpp"
#include "vm/runtime/runtime.hpp"
#include "vm/vm.hpp"

namespace {

using namespace jackdaw::vm;

constexpr int kWrongCommandLine = 2;

constexpr const char* kUsage = R"(Usage: jackdaw [OPTION]... [PROGRAM.scm [ARG]... | - [ARG]... | -e EXPR]
Runs an R7RS Scheme program, from a file or from standard input; or with none a REPL.

  -I DIR                     look for libraries in DIR, before the program's folder and JACKDAW_PATH
  -e EXPR                    evaluate EXPR, with all standard libraries imported
  -l FILE                    load FILE first; with no program, stay in the REPL
  --profile FILE             sample where the time goes, into a .cpuprofile, and print the top ten
  --profile-allocation FILE  sample which lines allocate and whose objects survive, into a .heapprofile
  --stats                    print what the collector did, on standard error
  --gc OPTIONS               configure the heap, as in max-heap=1g,workers=4
  --version                  print the version
  --help                     print this text
)";

// The heap has a line for each of its options, which starts with the name. The VM sets the masks.
void print_help() {
  const std::set<std::string> for_tests = {"wake",       "steal",      "termination", "chain-skip",
                                           "forwarding", "queue-size", "gpu-fail",    "stress",
                                           "verify",     "seed"};
  std::string sections[2];
  std::istringstream lines(jd_options_help());
  for (std::string line; std::getline(lines, line);) {
    const size_t start = std::min(line.find_first_not_of(' '), line.size());
    const std::string name = line.substr(start, line.find_first_of("= ", start) - start);
    if (std::ranges::count(kLayoutOptionNames, name) == 0)
      sections[for_tests.contains(name)].append(line) += '\n';
  }
  std::printf(
      "%s\nHeap options, which JACKDAW_GC may also give. Here gpu is auto unless you set it:\n%s"
      "\nHeap options for testing and studying the collector:\n%s",
      kUsage, sections[0].c_str(), sections[1].c_str());
}

void print_stats(const jd_stats& stats, double elapsed_ms) {
  const auto mib = [](uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); };
  const auto ms = [](uint64_t ns) { return static_cast<double>(ns) / 1e6; };
  std::fprintf(stderr,
               "elapsed      %.1f ms\n"
               "collections  %lu minor, %lu full, %lu cycles; workers: up to %lu\n"
               "pauses       %.1f ms in all (%.0f%%), the longest %.1f ms\n"
               "between them %.1f ms of assists, %.1f ms of stalls\n"
               "allocated    %.1f MiB; %.1f MiB copied, %.1f MiB promoted\n"
               "heap         %.1f MiB live after the last collection, %.1f MiB committed\n",
               elapsed_ms, stats.minor_count, stats.full_count, stats.cycles, stats.workers,
               stats.total_pause_ms, 100 * stats.total_pause_ms / elapsed_ms, stats.max_pause_ms,
               ms(stats.assist_ns), ms(stats.stall_ns), mib(stats.allocated_bytes),
               mib(stats.work.copied_bytes), mib(stats.work.promoted_bytes), mib(stats.live_bytes),
               mib(stats.committed_bytes));
}

// Adds the program's folder and JACKDAW_PATH.
void complete_library_path(Options& options) {
  options.overriding_folders = options.library_path.size();
  const std::filesystem::path program = options.mode == Options::Mode::Program ? options.command_line[0] : "";
  options.library_path.push_back(program.has_parent_path() ? program.parent_path().string() : ".");
  const char* variable = std::getenv("JACKDAW_PATH");
  std::istringstream folders(variable ? variable : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty()) options.library_path.push_back(folder);
  }
}

void check_readable(const std::string& path) {
  const int error = access(path.c_str(), R_OK) != 0       ? errno
                    : std::filesystem::is_directory(path) ? EISDIR
                                                          : 0;
  if (error) throw std::invalid_argument("cannot open " + path + ": " + std::strerror(error));
}

// The command owns its process, so it may use a GPU unasked, and tune the C library. That would reserve 64
// MiB of address space for each thread that allocates.
void set_defaults(Options& options) {
  const char* variable = std::getenv("JACKDAW_GC");
  if (!sets_option(options.heap_options, "gpu") && !sets_option(variable ? variable : "", "gpu"))
    options.heap_options.append(options.heap_options.empty() ? "" : ",").append("gpu=auto");
  if (address_space_limit() != SIZE_MAX) mallopt(M_ARENA_MAX, 1);
}

// Threads inherit what is blocked.
sigset_t block(std::initializer_list<int> signals) {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int number : signals) sigaddset(&blocked, number);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  return blocked;
}

int run_command(int argc, char** argv) {
  const option long_options[] = {{"gc", required_argument, nullptr, 'g'},
                                 {"profile", required_argument, nullptr, 'p'},
                                 {"profile-allocation", required_argument, nullptr, 'a'},
                                 {"stats", no_argument, nullptr, 's'},
                                 {"version", no_argument, nullptr, 'v'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {}};
  Options options;
  bool wants_stats = false;
  for (int letter; (letter = getopt_long(argc, argv, "+I:e:l:h", long_options, nullptr)) != -1;) {
    switch (letter) {
      case 'I':
        options.library_path.emplace_back(optarg);
        break;
      case 'e':
        options.mode = Options::Mode::Expression;
        options.command_line.resize(1);
        options.command_line[0].append(options.command_line[0].empty() ? "" : "\n").append(optarg);
        break;
      case 'g':
        options.heap_options.append(options.heap_options.empty() ? "" : ",").append(optarg);
        break;
      case 'l':
        check_readable(options.preloads.emplace_back(optarg));
        break;
      case 'p':
      case 'a':
        if (!options.time_profile.empty() || !options.allocation_profile.empty() || !*optarg)
          throw std::invalid_argument("a run takes one profile, with a file's name");
        (letter == 'p' ? options.time_profile : options.allocation_profile) = optarg;
        break;
      case 's':
        wants_stats = true;
        break;
      case 'v':
        std::printf("jackdaw %s\n", jd_version());
        return 0;
      case 'h':
        print_help();
        return 0;
      default:  // getopt has named it
        return kWrongCommandLine;
    }
  }
  options.command_line.insert(options.command_line.end(), argv + optind, argv + argc);
  if (options.mode == Options::Mode::Repl && optind < argc) {
    options.mode = Options::Mode::Program;
    if (options.command_line[0] != "-") check_readable(options.command_line[0]);
  } else if (options.mode == Options::Mode::Repl) {
    options.command_line = {"jackdaw"};
    if (isatty(STDIN_FILENO)) block({SIGINT, SIGTSTP});  // they must reach the REPL's thread alone
  }
  const bool profiles = !options.time_profile.empty() || !options.allocation_profile.empty();
  if (profiles && options.mode != Options::Mode::Repl) options.ending_signals = block({SIGINT, SIGTERM});
  complete_library_path(options);
  set_defaults(options);

  const auto start = std::chrono::steady_clock::now();
  const jackdaw::vm::Outcome outcome = jackdaw::vm::run(options);
  if (wants_stats)
    print_stats(outcome.stats,
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  if (outcome.has_stragglers) _exit(outcome.status);
  return outcome.status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run_command(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "jackdaw: %s\n", error.what());
    return kWrongCommandLine;
  }
}
