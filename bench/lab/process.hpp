// Finds programs and files, and runs a program to its end.
#pragma once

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

// No shell is involved, and standard input is empty. Throws, with the end of the output, unless the program
// exits with 0.
Finished execute(const Command& command);

std::optional<Path> find_on_path(const std::string& program);

// The folder of the running program, and that of the files installed with it.
Path program_folder();
Path support_folder();

// A private folder under TMPDIR, removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace jackdaw::bench
