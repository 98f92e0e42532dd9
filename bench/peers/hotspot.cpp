#include "bench/peers/hotspot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "bench/lab/text.hpp"
#include "bench/lab/transcript.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kLeastRelease = 17;
constexpr int kReferenceRelease = 25;  // the first with compact headers outside the experimental options
constexpr const char* kCompactHeaders = "-XX:+UseCompactObjectHeaders";

std::vector<HotSpot::Collector> candidates(HotSpot::Collectors which) {
  const std::string compact = kCompactHeaders, short_goal = "-XX:MaxGCPauseMillis=5";
  const std::string g1 = "-XX:+UseG1GC", zgc = "-XX:+UseZGC", shenandoah = "-XX:+UseShenandoahGC";
  if (which == HotSpot::Collectors::for_servers)
    return {{{"ZGC", "peer", ""}, {zgc}},
            {{"Shenandoah", "peer", ""}, {shenandoah}},
            {{"Shenandoah generational", "peer", ""}, {shenandoah, "-XX:ShenandoahGCMode=generational"}},
            {{"G1", "peer", ""}, {g1}},
            {{"G1 5ms", "peer", ""}, {g1, short_goal}}};
  std::vector<HotSpot::Collector> all{{{"Parallel", "HotSpot", ""}, {"-XX:+UseParallelGC"}},
                                      {{"Parallel compact", "HotSpot", ""}, {"-XX:+UseParallelGC", compact}},
                                      {{"G1", "HotSpot", ""}, {g1}}};
  if (which == HotSpot::Collectors::stop_the_world) {
    all.push_back({{"Serial", "HotSpot", ""}, {"-XX:+UseSerialGC"}});
  } else {
    all.push_back({{"ZGC", "concurrent", ""}, {zgc}});
    all.push_back({{"Shenandoah", "concurrent", ""}, {shenandoah}});
  }
  return all;
}

// The text after `label`, or none.
std::string_view after(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  return at == std::string_view::npos ? "" : text.substr(at + label.size());
}

int64_t number_after(std::string_view text, std::string_view label) {
  return std::atoll(std::string(after(text, label)).c_str());
}

std::string version_of(const Path& java) {
  const std::string output = execute({java, "-version"}).output;
  const std::string_view version = after(output, "version \"");
  return std::string(version.substr(0, version.find('"')));
}

bool is_collector_operation(std::string_view name) {
  constexpr std::array kPrefixes{"Parallel", "G1", "Serial", "GenCollect", "Z", "Shenandoah"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

HotSpot::HotSpot(const Settings& settings, Collectors which, std::string program, Result& result)
    : program_(std::move(program)), settings_(settings) {
  std::vector<Collector> wanted = candidates(which);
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
    trial.insert(trial.end(), collector.flags.begin(), collector.flags.end());
    trial.emplace_back("-version");
    try {
      execute(trial);
      collectors_.push_back(collector);
    } catch (const std::exception&) {
      note(result, fmt::format("{} is left out: Java {} lacks it.", collector.series.name, version));
    }
  }
}

Run HotSpot::run(const Collector& collector, size_t heap_mib, const Command& flags,
                 const Command& arguments) const {
  Command all_flags{fmt::format("-Xms{}m", heap_mib), fmt::format("-Xmx{}m", heap_mib), "-XX:+AlwaysPreTouch",
                    "-XX:+UseTransparentHugePages",
                    fmt::format("-XX:ParallelGCThreads={}", settings_.workers)};
  all_flags.insert(all_flags.end(), collector.flags.begin(), collector.flags.end());
  all_flags.insert(all_flags.end(), flags.begin(), flags.end());
  append(all_flags, settings_.flags_for(collector.series.name));

  const std::string log = scratch_.path() / "gc.log";
  Command command{java_, "-cp", scratch_.path(), "-Dgc.log=" + log,
                  fmt::format("-Xlog:gc,safepoint:file=\"{}\":timenanos:filecount=0", log)};
  command.insert(command.end(), all_flags.begin(), all_flags.end());
  command.push_back(program_);
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Finished finished = execute(command, settings_.time_limit);

  Run run = parse_transcript(finished.output + transcribe_hotspot_log(read_file(log)));
  run.flags = join(all_flags, " ");
  run.figures["peak_rss_mib"] = finished.peak_rss_mib;
  return run;
}

// A collection's line comes before that of its safepoint:
//   [9033ns] GC(2) Pause Young (Allocation Failure) 300M->96M(1050M) 51.950ms
//   [9051ns] Safepoint "ParallelCollectForAllocation", ... Reaching safepoint: 2034 ns, Total: 52011034 ns
std::string transcribe_hotspot_log(const std::string& log) {
  std::string transcript;
  std::string kind = "other";
  int64_t live_mib = 0;
  for (const std::string& line : split(log, '\n')) {
    if (!after(line, "Pause Young").empty() && kind != "full") kind = "minor";
    if (!after(line, "Pause Full").empty()) kind = "full";
    if (!after(line, "->").empty()) live_mib = number_after(line, "->");
    if (!is_collector_operation(after(line, "Safepoint \""))) continue;
    const int64_t total = number_after(line, "Total: ");
    transcript += fmt::format("@pause {} {} {} {} {}\n", number_after(line, "[") - total, total,
                              number_after(line, "Reaching safepoint: "), live_mib * kMiB, kind);
    kind = "other";
  }
  return transcript;
}

}  // namespace jackdaw::bench
