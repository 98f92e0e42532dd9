#include "bench/workloads/scheme.hpp"

#include <fmt/format.h>
#include <jackdaw/heap.hpp>

#include <array>
#include <optional>

#include "bench/lab/process.hpp"
#include "bench/lab/text.hpp"
#include "bench/workloads/embedder.hpp"

namespace jackdaw::bench {
namespace {

struct Program {
  std::string name;
  Command invocation;  // the file and its arguments
  bool runs_on_guile = true;
};

std::vector<Program> programs_for(const WorkloadSettings& workloads) {
  std::vector<Program> programs;
  programs.reserve(workloads.programs.size());
  for (const std::string& path : workloads.programs) programs.push_back({path, {absolute(Path(path))}});
  if (!programs.empty()) return programs;

  const int shrink = workloads.shrink;
  const std::array<std::pair<std::string, int>, 6> sizes{{{"gcbench.scm", 18 - shrink},
                                                          {"binary-trees.scm", 20 - shrink},
                                                          {"splay.scm", 8000 >> shrink},
                                                          {"message-ring.scm", 200'000 >> shrink},
                                                          {"lru-cache.scm", 1'000'000 >> shrink},
                                                          {"ephemerons.scm", 1'000'000 >> shrink}}};
  for (const auto& [name, size] : sizes)
    programs.push_back({name, {support_folder() / name, std::to_string(size)}, name != "ephemerons.scm"});
  return programs;
}

class SchemeExperiment {
 public:
  SchemeExperiment(const Settings& settings, Result& result)
      : settings_(settings),
        result_(result),
        chez_(find_peer("Chez", "chezscheme")),
        guile_(find_peer("Guile", "guile")) {}

  std::vector<Contender> contenders(const Program& program) const {
    std::vector<Contender> all;
    all.reserve(settings_.gc.size() + 3);
    for (const Build& build : settings_.builds())
      all.push_back({build.series, [=, this, &program] { return run_jackdaw(program, build); }});
    if (chez_)
      all.push_back({*chez_, [&] {
                       return run_peer("Chez", {"chezscheme", "--script", support_folder() / "chez.ss"},
                                       program, Output::transcript);
                     }});
    if (guile_ && program.runs_on_guile) all.push_back({*guile_, [&] { return run_guile(program); }});
    return all;
  }

 private:
  std::optional<Series> find_peer(const std::string& name, const std::string& program) const {
    if (!settings_.wants_peer(name)) return std::nullopt;
    if (find_on_path(program))
      return Series{name, name, split(execute({program, "--version"}).output, '\n').at(0)};
    note(result_, fmt::format("{} is left out: {} is not on PATH. `scripts/setup --peers` installs it.", name,
                              program));
    return std::nullopt;
  }

  Run run_peer(const std::string& peer, Command command, const Program& program, Output output) const {
    command = settings_.start(peer, command);
    const std::string flags = join(command, " ");
    append(command, program.invocation);
    Run run = time_process(command, settings_, output);
    run.flags = flags;
    return run;
  }

  Run run_jackdaw(const Program& program, const Build& build) const {
    Command command{build.programs / "jackdaw"};
    append(command, program.invocation);
    Run run = time_embedder(command, settings_, build);
    if (!build.series.is_peer()) run.flags = jd_heap_options(Heap(run.flags).get());
    return run;
  }

  // Guile compiles a program once and keeps the result, so that compilation is not timed. It reports no
  // pauses.
  Run run_guile(const Program& program) const {
    const std::string compiled = scratch_.path() / "program.go";
    const Command guile{
        "env", fmt::format("GC_MARKERS={}", settings_.workers), "guile", "--r7rs", "--no-auto-compile", "-c"};
    const auto evaluating = [&](const std::string& expression) {
      Command command = guile;
      command.insert(command.end(), {expression, compiled});
      return command;
    };
    Command compile = evaluating(
        "((@ (system base compile) compile-file) (caddr (command-line)) #:output-file (cadr "
        "(command-line)))");
    compile.push_back(program.invocation[0]);
    execute(compile, settings_.time_limit);
    return run_peer("Guile",
                    evaluating("(let ((words (cdr (command-line)))) (set-program-arguments (cdr words)) "
                               "(load-compiled (car words)))"),
                    program, Output::ignored);
  }

  const Settings& settings_;
  Result& result_;
  std::optional<Series> chez_, guile_;
  ScratchFolder scratch_;
};

}  // namespace

void measure_scheme(const Settings& settings, const WorkloadSettings& workloads, Result& result) {
  if (!exists(program_folder() / "jackdaw"))
    throw std::runtime_error("Scheme programs need the jackdaw command, in " + program_folder().string());
  const SchemeExperiment experiment(settings, result);
  const std::string group =
      workloads.programs.empty() ? workloads.group("Scheme workloads") : "Scheme programs";
  const std::vector<Program> programs = programs_for(workloads);
  std::vector<Case> cases;
  for (const Program& program : programs)
    if (settings.wants_case(program.name))
      cases.push_back({group, program.name, experiment.contenders(program)});
  interleave(result, cases, settings.repeat);
}

}  // namespace jackdaw::bench
