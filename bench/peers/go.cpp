#include "bench/peers/go.hpp"

#include <fmt/format.h>

#include "bench/lab/text.hpp"
#include "bench/lab/transcript.hpp"

namespace jackdaw::bench {

Go::Go(const Settings& settings, Result& result) : settings_(settings) {
  if (!settings.wants_peer("Go")) return;
  try {
    const std::optional<Path> go = find_toolchain("GOROOT", "go", "go");
    if (!go) throw std::runtime_error("no Go in GOROOT or on PATH");
    const std::string version = split(execute({*go, "env", "GOVERSION"}).output, '\n').at(0);
    execute({"env", "CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOWORK=off", *go, "build", "-C",
             support_folder() / "go", "-buildvcs=false", "-o", scratch_.path() / "servers"});
    series_ = {"Go", "peer", version};
  } catch (const std::exception& failure) {
    note(result, fmt::format("Go is left out: {}. `scripts/setup --peers` installs it.", failure.what()));
  }
}

Run Go::run(size_t heap_mib, const Command& arguments) const {
  Command variables{"GOGC=off", "GODEBUG=gctrace=1", fmt::format("GOMEMLIMIT={}MiB", heap_mib),
                    fmt::format("GOMAXPROCS={}", settings_.workers)};
  append(variables, settings_.variables_for("Go"));
  Command command{"env"};
  append(command, variables);
  command.push_back(scratch_.path() / "servers");
  append(command, arguments);
  const Finished finished = execute(command, settings_.time_limit);
  const std::optional<Log> log = parse_go_log(finished.output, "its gctrace");
  if (!log) throw std::runtime_error("its gctrace yields no pauses, so its figures would be wrong");
  Run run = read_transcript(finished, *log);
  run.flags = join(variables, " ");
  return run;
}

}  // namespace jackdaw::bench
