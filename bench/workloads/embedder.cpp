#include "bench/workloads/embedder.hpp"

#include <fmt/format.h>

#include <chrono>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"
#include "bench/lab/transcript.hpp"

namespace jackdaw::bench {

Run time_process(const Command& command, const Settings& settings, Output output) {
  const auto now_ns = [] {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  };
  const int64_t start = now_ns();
  Finished finished = execute(command, settings.time_limit);
  const std::string window = fmt::format("\n@window {} {}\n", start, now_ns());
  finished.output = output == Output::transcript ? finished.output + window : window;
  Run run = read_transcript(finished);
  run.figures["cpu_ms"] = finished.cpu_ms;
  if (output == Output::transcript) add_figures(run);
  return run;
}

Run time_embedder(const Command& command, const Settings& settings, const Build& build) {
  const ScratchFolder scratch(ScratchFolder::Place::memory);
  const std::string asked = join_options(fmt::format("workers={}", settings.workers), build.gc);
  const std::string options = join_options(
      join_options(variable("JACKDAW_GC"), "log=" + (scratch.path() / "pauses").string()), asked);
  Command whole{"env", "JACKDAW_GC=" + options};
  append(whole, command);
  Run run = time_process(whole, settings, Output::ignored);

  const std::string path = last_option(options, "log");
  if (!exists(Path(path)))
    throw std::runtime_error("it wrote no pause log: it must make a heap, and leave `log` to JACKDAW_GC");
  Log log = parse_pause_log(read_file(path), "its pause log");
  run.pauses = std::move(log.pauses);
  run.cycles = std::move(log.cycles);
  run.flags = join_options(variable("JACKDAW_GC"), asked);
  add_figures(run);
  return run;
}

void measure_embedder(const Settings& settings, const Command& command, Result& result) {
  Command words = command;
  words[0] = Path(words[0]).filename();  // so that two builds of the program are one case
  const std::string name = join(words, " ");
  if (!settings.wants_case(name)) return;
  std::vector<Contender> contenders;
  for (const Build& build : settings.builds())
    contenders.push_back({build.series, [=, &settings] {
                            return time_embedder(build.on_its_library(command), settings, build);
                          }});
  interleave(result, kEmbedderGroup, name, contenders, settings.repeat);
}

}  // namespace jackdaw::bench
