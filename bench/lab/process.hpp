// Finds programs and files, runs a program to its end, and leaves nothing behind.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace jackdaw::bench {

using Path = std::filesystem::path;
using Command = std::vector<std::string>;

struct Finished {
  std::string output;  // standard output and standard error together
  double cpu_ms = 0;
  double peak_rss_mib = 0;
};

// Far more than any peer needs for a case of the default size.
inline constexpr std::chrono::seconds kDefaultTimeLimit{600};

// No shell is involved, and standard input is empty. Throws, with the end of the output, unless the program
// exits with 0. At the limit it is killed, with all that it has started.
Finished execute(const Command& command, std::chrono::seconds limit = kDefaultTimeLimit);

// From now on, a signal that ends this process first kills the running program and removes the scratch
// folders. Call it before any other thread starts.
void clean_up_on_signals();

// Of the environment; empty if it is not set.
std::string variable(const char* name);

std::optional<Path> find_on_path(const std::string& program);

// A peer's program: in the installation that the variable `home` names, in the one that `scripts/setup
// --peers` made in its folder `name`, or on PATH.
std::optional<Path> find_toolchain(const char* home, const std::string& name, const std::string& program);

// The folder of the running program, and that of the files installed with it.
Path program_folder();
Path support_folder(const Path& programs = program_folder());

// A private folder under TMPDIR, removed with its contents.
class ScratchFolder {
 public:
  enum class Place {
    disk,
    memory
  };  // in memory, where there is such a place, a write never waits for a disk

  explicit ScratchFolder(Place place = Place::disk);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace jackdaw::bench
