#include "bench/lab/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <system_error>

#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kQuotedOutputBytes = 400;  // enough for an error message and where it arose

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
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string drain(int descriptor) {
  std::string text;
  std::array<char, 65536> buffer{};
  for (ssize_t count = 0; (count = read(descriptor, buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), count);
  return text;
}

std::string describe_failure(const Command& command, int status, const std::string& output) {
  const std::string ending =
      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
  const std::string tail = output.substr(output.size() - std::min(output.size(), kQuotedOutputBytes));
  return fmt::format("{}: {}: {}", Path(command[0]).filename().string(), ending,
                     join(split(tail, '\n'), " "));
}

}  // namespace

Finished execute(const Command& command) {
  std::ofstream("/proc/self/clear_refs") << 5;  // forgets our peak RSS, which the child would inherit
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  pid_t child = 0;
  const int error = spawn(command, ends[1], child);
  close(ends[1]);
  Finished finished{.output = drain(ends[0])};
  close(ends[0]);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);

  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  if (status != 0) throw std::runtime_error(describe_failure(command, status, finished.output));

  finished.cpu_ms = to_ms(usage.ru_utime) + to_ms(usage.ru_stime);
  finished.peak_rss_mib = usage.ru_maxrss / 1024.0;
  return finished;
}

std::optional<Path> find_on_path(const std::string& program) {
  const char* folders = std::getenv("PATH");
  for (const std::string& folder : split(folders ? folders : "", ':'))
    if (Path path = Path(folder) / program; access(path.c_str(), X_OK) == 0) return path;
  return std::nullopt;
}

Path program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

Path support_folder() { return (program_folder() / JACKDAW_BENCH_SUPPORT).lexically_normal(); }

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "jackdaw-bench-XXXXXX";
  if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace jackdaw::bench
