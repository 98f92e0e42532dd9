#include "bench/peers/hotspot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "bench/lab/text.hpp"
#include "bench/lab/transcript.hpp"
#include "bench/logs/lines.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kLeastRelease = 17;
constexpr int kReferenceRelease = 25;  // the first with compact headers outside the experimental options
constexpr const char* kCompactHeaders = "-XX:+UseCompactObjectHeaders";

std::vector<HotSpot::Collector> candidates(HotSpot::Collectors which, int workers) {
  const std::string compact = kCompactHeaders, short_goal = "-XX:MaxGCPauseMillis=5";
  const std::string g1 = "-XX:+UseG1GC", zgc = "-XX:+UseZGC", shenandoah = "-XX:+UseShenandoahGC";
  if (which == HotSpot::Collectors::for_servers)
    return {{{"ZGC", "peer", ""}, {zgc}},
            {{"Shenandoah", "peer", ""}, {shenandoah}},
            {{"Shenandoah generational", "peer", ""}, {shenandoah, "-XX:ShenandoahGCMode=generational"}},
            {{"G1", "peer", ""}, {g1}},
            {{"G1 5ms", "peer", ""}, {g1, short_goal}}};
  std::vector<HotSpot::Collector> all;
  const auto add_with_both_headers = [&](const std::string& name, Command flags) {
    all.push_back({{name, "HotSpot", ""}, flags});
    flags.push_back(compact);
    all.push_back({{name + " compact", "HotSpot", ""}, flags});
  };
  add_with_both_headers("Parallel", {"-XX:+UseParallelGC"});
  add_with_both_headers("G1", {g1});
  add_with_both_headers("Serial", {"-XX:+UseSerialGC"});
  if (which == HotSpot::Collectors::stop_the_world) return all;  // with a fixed eden, a goal changes nothing

  add_with_both_headers("G1 5ms", {g1, short_goal});
  const std::string threads = fmt::format("-XX:ConcGCThreads={}", workers);
  for (const auto& [name, flag] :
       {std::pair<std::string, std::string>{"ZGC", zgc}, {"Shenandoah", shenandoah}}) {
    all.push_back({{name, "concurrent", ""}, {flag}});
    all.push_back({{name + " all workers", "concurrent", ""}, {flag, threads}});
  }
  return all;
}

std::string version_of(const Path& java) {
  const std::string output = execute({java, "-version"}).output;
  const std::string_view version = after(output, "version \"");
  return std::string(version.substr(0, version.find('"')));
}

Log read_collectors_pauses(const std::string& path) {
  Log log = parse_hotspot_log(read_file(path), "its log").value_or(Log());
  std::erase_if(log.pauses, [](const Pause& pause) { return pause.kind == kOtherSafepoint; });
  if (log.pauses.empty()) throw std::runtime_error("its log yields no pauses, so its figures would be wrong");
  return log;
}

}  // namespace

HotSpot::HotSpot(const Settings& settings, Collectors which, std::string program, Result& result)
    : program_(std::move(program)), settings_(settings) {
  std::vector<Collector> wanted = candidates(which, settings.workers);
  std::erase_if(wanted,
                [&](const Collector& collector) { return !settings.wants_peer(collector.series.name); });
  if (wanted.empty()) return;

  std::string version;
  try {
    const std::optional<Path> java = find_toolchain("JAVA_HOME", "jdk", "java");
    if (!java) throw std::runtime_error("no Java in JAVA_HOME or on PATH");
    java_ = canonical(*java);
    version = version_of(java_);
    if (std::atoi(version.c_str()) < kLeastRelease)
      throw std::runtime_error("Java " + version + " is too old");
    execute({java_.parent_path() / "javac", "-d", scratch_.path(), "-sourcepath", support_folder(),
             support_folder() / (program_ + ".java")});
  } catch (const std::exception& failure) {
    note(result,
         fmt::format("HotSpot is left out: {}. `scripts/setup --peers` installs it.", failure.what()));
    return;
  }
  if (std::atoi(version.c_str()) < kReferenceRelease)
    note(result,
         fmt::format("This is Java {}; the published ratios are to Java {}.", version, kReferenceRelease));

  for (Collector& collector : wanted) {
    collector.series.version = "Java " + version;
    if (which == Collectors::for_servers && std::atoi(version.c_str()) >= kReferenceRelease)
      collector.flags.emplace_back(kCompactHeaders);
    Command trial{java_};
    append(trial, collector.flags);
    trial.emplace_back("-version");
    try {
      execute(trial);
      collectors_.push_back(collector);
    } catch (const std::exception&) {
      note(result, fmt::format("{} is left out: Java {} lacks it.", collector.series.name, version));
    }
  }
}

std::vector<std::string> HotSpot::names(Collectors which) {
  std::vector<std::string> all;
  for (const Collector& collector : candidates(which, 1)) all.push_back(collector.series.name);
  return all;
}

Run HotSpot::run(const Collector& collector, size_t heap_mib, const Command& flags,
                 const Command& arguments) const {
  Command all_flags{fmt::format("-Xms{}m", heap_mib), fmt::format("-Xmx{}m", heap_mib), "-XX:+AlwaysPreTouch",
                    "-XX:+UseTransparentHugePages",
                    fmt::format("-XX:ParallelGCThreads={}", settings_.workers)};
  append(all_flags, collector.flags);
  append(all_flags, flags);
  append(all_flags, settings_.flags_for(collector.series.name));

  const std::string log = scratch_.path() / "gc.log";
  Command command{java_, "-cp", scratch_.path(), "-Dgc.log=" + log,
                  fmt::format("-Xlog:gc,safepoint:file=\"{}\":timenanos:filecount=0", log)};
  append(command, all_flags);
  command.push_back(program_);
  append(command, arguments);
  const Finished finished = execute(settings_.start(collector.series.name, command), settings_.time_limit);

  if (contains(finished.output, "@exhausted")) throw HeapTooSmall();
  Run run = read_transcript(finished, read_collectors_pauses(log));
  run.flags = join(settings_.start(collector.series.name, all_flags), " ");
  for (const char* name : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"})
    if (!variable(name).empty()) run.got[name] = variable(name);
  run.got["workers offered"] = std::to_string(settings_.workers);
  return run;
}

}  // namespace jackdaw::bench
