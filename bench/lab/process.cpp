#include "bench/lab/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <future>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>

#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kQuotedOutputBytes = 400;              // enough for an error message and where it arose
constexpr size_t kKeptOutputBytes = size_t{256} << 20;  // more than any transcript

// What must not outlive this process.
struct Leftovers {
  std::mutex mutex;
  std::set<pid_t> children;  // not reaped yet; each leads a process group
  std::set<Path> folders;
};
Leftovers& leftovers = *new Leftovers;  // a signal may come while the process exits

void remove_folder(const Path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

// Keeps the lock, so that nothing else is started meanwhile.
void end_on_signal(sigset_t signals) {
  int number = 0;
  sigwait(&signals, &number);
  leftovers.mutex.lock();
  for (const pid_t child : leftovers.children) {
    kill(-child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  for (const Path& folder : leftovers.folders) remove_folder(folder);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  raise(number);
}

double to_ms(const timeval& time) { return time.tv_sec * 1e3 + time.tv_usec / 1e3; }

// Returns an errno value.
int spawn(const Command& command, int output, pid_t& child) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  const std::lock_guard lock(leftovers.mutex);
  const int error = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  if (error == 0) leftovers.children.insert(child);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// The end of a child's output, once it has exited. It is left unreaped, so its id stays its own.
std::string await_output(pid_t child, int descriptor) {
  std::string text;
  std::array<char, 65536> buffer{};
  for (ssize_t count = 0; (count = read(descriptor, buffer.data(), buffer.size())) > 0;) {
    if (text.size() > 2 * kKeptOutputBytes) text.erase(0, kKeptOutputBytes);
    text.append(buffer.data(), count);
  }
  close(descriptor);
  siginfo_t ignored{};
  waitid(P_PID, child, &ignored, WEXITED | WNOWAIT);
  return text;
}

// Returns its wait status.
int reap(pid_t child, rusage& usage) {
  const std::lock_guard lock(leftovers.mutex);
  leftovers.children.erase(child);
  int status = 0;
  wait4(child, &status, 0, &usage);
  return status;
}

[[noreturn]] void fail(const Command& command, const std::string& ending, const std::string& output) {
  const std::string tail = output.substr(output.size() - std::min(output.size(), kQuotedOutputBytes));
  const auto is_program = [](const std::string& word) { return word != "env" && !contains(word, "="); };
  const auto program = std::ranges::find_if(command, is_program);
  throw std::runtime_error(
      fmt::format("{}: {}: {}", Path(program == command.end() ? command[0] : *program).filename().string(),
                  ending, join(split(tail, '\n'), " ")));
}

}  // namespace

Finished execute(const Command& command, std::chrono::seconds limit) {
  std::ofstream("/proc/self/clear_refs") << 5;  // forgets our peak RSS, which the child would inherit
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  pid_t child = 0;
  const int error = spawn(command, ends[1], child);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  }

  std::future<std::string> output = std::async(std::launch::async, await_output, child, ends[0]);
  const bool is_late = output.wait_for(limit) == std::future_status::timeout;
  if (is_late) kill(-child, SIGKILL);
  Finished finished{.output = output.get()};
  rusage usage{};
  const int status = reap(child, usage);
  if (is_late) fail(command, fmt::format("killed after {} s, the --timeout", limit.count()), finished.output);
  if (WIFSIGNALED(status)) fail(command, strsignal(WTERMSIG(status)), finished.output);
  if (status != 0) fail(command, fmt::format("exit status {}", WEXITSTATUS(status)), finished.output);

  finished.cpu_ms = to_ms(usage.ru_utime) + to_ms(usage.ru_stime);
  finished.peak_rss_mib = usage.ru_maxrss / 1024.0;
  return finished;
}

void clean_up_on_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);  // as under nohup
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(end_on_signal, signals).detach();
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::optional<Path> find_on_path(const std::string& program) {
  for (const std::string& folder : split(variable("PATH"), ':'))
    if (Path path = Path(folder) / program; access(path.c_str(), X_OK) == 0) return path;
  return std::nullopt;
}

std::optional<Path> find_toolchain(const char* home, const std::string& name, const std::string& program) {
  if (const Path folder = variable(home); !folder.empty()) return folder / "bin" / program;
  Path data = variable("XDG_DATA_HOME");
  if (data.empty()) data = Path(variable("HOME")) / ".local/share";
  if (Path installed = data / "jackdaw" / name / "bin" / program; exists(installed)) return installed;
  return find_on_path(program);
}

Path program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

Path support_folder(const Path& programs) { return (programs / JACKDAW_BENCH_SUPPORT).lexically_normal(); }

ScratchFolder::ScratchFolder(Place place) {
  const Path memory = "/dev/shm";
  const bool in_memory = place == Place::memory && access(memory.c_str(), W_OK) == 0;
  std::string name = (in_memory ? memory : std::filesystem::temp_directory_path()) / "jackdaw-bench-XXXXXX";
  const std::lock_guard lock(leftovers.mutex);
  if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  path_ = name;
  leftovers.folders.insert(path_);
}

ScratchFolder::~ScratchFolder() {
  const std::lock_guard lock(leftovers.mutex);
  leftovers.folders.erase(path_);
  remove_folder(path_);
}

}  // namespace jackdaw::bench
