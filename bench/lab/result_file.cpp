#include "bench/lab/result_file.hpp"

#include "bench/lab/figures.hpp"
#include "bench/lab/json.hpp"
#include "bench/lab/text.hpp"
#include "bench/logs/log.hpp"

namespace jackdaw::bench {

// A field that a file lacks keeps its default, so fields can be added without a new schema.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Series, name, family, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Pause, start_ms, pause_ms, safepoint_ms, live_bytes, kind,
                                                phases, cause, late_thread, cpu_ms, assist_ms, stall_ms,
                                                committed_bytes, copied_bytes, root_slots, traced_objects,
                                                undone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Cycle, start_ms, end_ms, live_bytes, committed_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Run, group, name, series, flags, error, figures, pauses,
                                                latency, got, cycles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Result, command, command_line, version, date, machine,
                                                idle_hiccups, notes, series, runs)

namespace {

constexpr int kResultSchema = 1;
constexpr double kLongestQuietStartMs = 60'000;
constexpr double kRoundingMs = 0.001;  // of a log's times

// Times since 1970 or since the machine's start, and the later parts of a rotated log, begin far from zero.
bool begins_late(const Log& log) {
  const double first = log.pauses.front().start_ms;
  return first - *log.origin_ms > std::max(kLongestQuietStartMs, log.pauses.back().start_ms - first);
}

Result result_of(Log log, const std::string& path) {
  Result result;
  result.notes = std::move(log.notes);
  result.series.push_back({path, std::string(kOwnFamily), ""});
  Run& run = result.runs.emplace_back();
  run.group = kLogGroup;
  run.name = "whole run";
  run.series = path;
  run.got["log"] = log.writer;
  if (log.pauses.empty()) {
    result.notes.push_back(path + " holds no pauses.");
    return result;
  }

  if (!log.origin_ms) {
    result.notes.push_back(path + " has no times, so it has no total and no timeline.");
  } else if (begins_late(log)) {
    log.origin_ms = log.pauses.front().start_ms;
    result.notes.push_back(path +
                           " begins long after its clock's zero, so times count from its first pause.");
  }
  run.pauses = std::move(log.pauses);
  run.cycles = std::move(log.cycles);
  if (log.origin_ms) {
    count_from(*log.origin_ms, run);
    run.figures["total_ms"] = std::ranges::max_element(run.pauses, {}, &Pause::end_ms)->end_ms();
  }
  add_figures(run);
  const auto overlap = [](const Pause& a, const Pause& b) { return b.start_ms < a.end_ms() - kRoundingMs; };
  if (std::ranges::adjacent_find(run.pauses, overlap) != run.pauses.end())
    result.notes.push_back(path + " has pauses that overlap. The time that they share counts once.");
  return result;
}

Result parse_result(const std::string& text, const std::string& path) {
  try {
    const Json json = Json::parse(text);
    require_known_schema(json, kResultSchema);
    Result result = json;
    for (const Run& run : result.runs)
      if (std::ranges::count(result.series, run.series, &Series::name) == 0)
        throw std::runtime_error(fmt::format("a run names the series '{}', which is not listed", run.series));
    return result;
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, reason(error)));
  }
}

// Builds none of the line's inner values, since a whole result may be one line.
bool starts_with_a_pause(std::string_view text) {
  const auto outer_only = [](int depth, Json::parse_event_t, Json&) { return depth <= 1; };
  const Json line = Json::parse(text.substr(0, text.find_first_of("\r\n")), outer_only, false);
  return line.is_object() && (line.contains("pause_ms") || line.contains("start_ms"));
}

}  // namespace

std::string to_json_text(const Result& result) {
  Json json = result;
  json["schema"] = kResultSchema;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result parse_result_or_log(const std::string& text, const std::string& path) {
  const std::string_view content = trim(text, " \t\r\n\xEF\xBB\xBF");
  if (!starts_with_a_pause(content)) {
    if (content.starts_with('{') && contains(content, "\"command_line\"") && contains(content, "\"runs\""))
      return parse_result(text, path);
    if (std::optional<Log> log = parse_hotspot_log(text, path)) return result_of(std::move(*log), path);
    if (std::optional<Log> log = parse_go_log(text, path)) return result_of(std::move(*log), path);
  }
  return result_of(parse_pause_log(text, path), path);
}

}  // namespace jackdaw::bench
