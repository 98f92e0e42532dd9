// Starting the first thread, reporting those that fail unseen, and stopping all of them once the program
// ends.
#include "vm/vm.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>
#include <thread>

#include "vm/builtins/builtins.hpp"
#include "vm/compiler/compiler.hpp"
#include "vm/inspect/profiles.hpp"
#include "vm/interpreter/interpreter.hpp"

namespace jackdaw::vm {
namespace {

// How long the other threads get to notice that the program has ended.
constexpr std::chrono::milliseconds kGrace{200};
// How long a thread that has failed may wait to be joined before its failure is reported.
constexpr std::chrono::seconds kJoinPatience{1};

struct Machine {
  explicit Machine(const Options& options) : runtime(options.heap_options) {}

  Runtime runtime;
  std::unique_ptr<Profiler> profiler;
  std::optional<Compiler> compiler;
};

void open_standard_ports(Thread& t) {
  constexpr int kIn = Port::kInput | Port::kTextual | Port::kBinary,
                kOut = Port::kOutput | Port::kTextual | Port::kBinary;
  t.runtime[Shared::Input] = make_port(t, std::make_unique<Port>(kIn, STDIN_FILENO, "stdin"));
  t.runtime[Shared::Output] = make_port(t, std::make_unique<Port>(kOut, STDOUT_FILENO, "stdout"));
  t.runtime[Shared::ErrorOutput] = make_port(t, std::make_unique<Port>(kOut, STDERR_FILENO, "stderr"));
}

void run_main(Thread& t, Machine& machine, const Options& options) {
  t.runtime.make_roots(t.mutator);
  open_standard_ports(t);
  Compiler& compiler = machine.compiler.emplace(
      t, LibraryPath{options.library_path, options.overriding_folders}, all_builtins());
  t.runtime.compiler = &compiler;
  const auto standard = [&](std::string_view name) { return run(t, compiler.compile_standard(t, name)); };
  t.runtime[Shared::Raise] = standard("raise");
  using Mode = Options::Mode;
  run(t, standard(options.mode == Mode::Program      ? "%run-program"
                  : options.mode == Mode::Expression ? "%run-expression"
                                                     : "%run-repl"));
}

void report_failure(const std::string& report) {
  std::fprintf(stderr, "%sjackdaw: a thread ended with the exception above, and has not been joined\n",
               report.c_str());
}

bool report_profile(Profiler& profiler) {
  try {
    profiler.report();
    return true;
  } catch (const Error& error) {
    std::fprintf(stderr, "jackdaw: error: %s\n", error.message.c_str());
    return false;
  }
}

// Ends the program at any of those signals, which every thread has blocked. One of them is SIGTERM, which
// also wakes the listener once the program has ended.
std::jthread end_at_signals(Runtime& runtime, const sigset_t& signals) {
  return std::jthread([&](const std::stop_token& stop) {
    // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): it is blocked, and kills nothing
    const std::stop_callback wake(stop, [self = pthread_self()] { pthread_kill(self, SIGTERM); });
    if (int number = 0; sigwait(&signals, &number) == 0) runtime.finish(128 + number);
  });
}

void wait_for_end(Runtime& runtime, std::unique_lock<std::mutex>& lock) {
  for (;;) {
    runtime.threads_changed.wait(lock, [&] { return runtime.finished || !runtime.failures.empty(); });
    const auto earlier = runtime.failures;
    if (runtime.threads_changed.wait_for(lock, kJoinPatience, [&] { return runtime.finished; })) return;
    for (const auto& [id, report] : earlier) {
      if (runtime.failures.erase(id)) report_failure(report);
    }
  }
}

}  // namespace

Outcome run(const Options& options) {
  auto machine = std::make_unique<Machine>(options);
  Runtime& runtime = machine->runtime;
  runtime.command_line = options.command_line;
  runtime.preloads = options.preloads;
  if (!options.time_profile.empty()) machine->profiler = make_time_profiler(runtime, options.time_profile);
  if (!options.allocation_profile.empty())
    machine->profiler = make_allocation_profiler(runtime, options.allocation_profile);
  runtime.profiler = machine->profiler.get();
  try {
    Thread::start(runtime, [&, &shared = *machine](Thread& t) {
      try {
        run_main(t, shared, options);
      } catch (const Termination&) {  // NOLINT(bugprone-empty-catch): the program ends either way
      }
      t.runtime.finish(0);
    });
  } catch (const Error& error) {
    throw std::invalid_argument(error.message);
  }

  Outcome outcome{};
  std::jthread listener;
  if (options.ending_signals) listener = end_at_signals(runtime, *options.ending_signals);
  std::unique_lock lock(runtime.threads_mutex);
  wait_for_end(runtime, lock);
  for (const auto& [id, thread] : runtime.threads) {
    if (thread) thread->request(Thread::kTerminate);
  }
  outcome.has_stragglers = !runtime.threads_changed.wait_for(
      lock, runtime.threaded || options.ending_signals ? kGrace : std::chrono::hours(1),
      [&] { return runtime.threads.empty(); });
  outcome.status = runtime.exit_status;
  const auto failures = runtime.failures;
  lock.unlock();

  if (!flush_ports(runtime, BusyPorts::Await) && outcome.status == 0) outcome.status = 1;
  for (const auto& [id, report] : failures) report_failure(report);
  if (runtime.profiler && !report_profile(*runtime.profiler) && outcome.status == 0) outcome.status = 1;
  jd_heap_stats(runtime.heap, &outcome.stats, sizeof outcome.stats);
  if (outcome.has_stragglers) static_cast<void>(machine.release());  // NOLINT(bugprone-unused-return-value)
  return outcome;
}

}  // namespace jackdaw::vm
