#include "bench/lab/result_file.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <optional>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {

// A field that a file lacks keeps its default, so fields can be added without a new schema.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Series, name, family, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Pause, start_ms, pause_ms, safepoint_ms, live_bytes, kind,
                                                phases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Run, group, name, series, flags, error, figures, pauses,
                                                latency, got)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Result, command, command_line, version, date, machine,
                                                idle_hiccups, notes, series, runs)

namespace {

using Json = nlohmann::json;

constexpr int kResultSchema = 1;
constexpr int kLogSchema = 1;

// The library's message, without its code.
std::string reason(const std::exception& error) {
  const std::string message = error.what();
  return dynamic_cast<const Json::exception*>(&error) ? message.substr(message.find("] ") + 2) : message;
}

double as_quantity(const Json& value, std::string_view field) {
  if (!value.is_number() || value < 0)
    throw std::runtime_error(fmt::format("\"{}\" must be a number, and not negative", field));
  return value;
}

double quantity(const Json& object, std::string_view field, std::optional<double> if_missing = {}) {
  if (const auto found = object.find(field); found != object.end()) return as_quantity(*found, field);
  if (!if_missing) throw std::runtime_error(fmt::format("\"{}\" is missing", field));
  return *if_missing;
}

void require_known_schema(const Json& json, int known) {
  if (const double schema = quantity(json, "schema", known); schema > known)
    throw std::runtime_error(fmt::format("schema {} is newer than this program's, {}", schema, known));
}

Pause parse_pause(const Json& line) {
  if (!line.is_object()) throw std::runtime_error("a pause must be a JSON object");
  require_known_schema(line, kLogSchema);
  if (!line.value("kind", Json("")).is_string()) throw std::runtime_error("\"kind\" must be a string");
  Pause pause{quantity(line, "start_ms"),      quantity(line, "pause_ms"), quantity(line, "safepoint_ms", 0),
              quantity(line, "live_bytes", 0), line.value("kind", ""),     {}};
  const auto phases = line.find("phases");
  if (phases == line.end()) return pause;
  if (!phases->is_object()) throw std::runtime_error("\"phases\" must be an object of milliseconds by name");
  for (const auto& phase : phases->items())
    pause.phases[phase.key()] = as_quantity(phase.value(), phase.key());
  return pause;
}

Result parse_log(std::string_view text, const std::string& path) {
  Result result;
  result.series.push_back({path, std::string(kOwnFamily), ""});
  Run& run = result.runs.emplace_back();
  run.group = "Pause logs";
  run.name = "whole run";
  run.series = path;

  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const bool has_ending = line.size() < text.size();
    text.remove_prefix(line.size() + has_ending);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      Pause pause = parse_pause(Json::parse(line));
      if (!run.pauses.empty() && pause.start_ms < run.pauses.back().start_ms)
        throw std::runtime_error("\"start_ms\" goes back in time; give each heap and run a log of its own");
      run.pauses.push_back(std::move(pause));
    } catch (const Json::parse_error& error) {
      const bool cut_off = !has_ending && error.byte > line.size();
      if (!cut_off)
        throw std::runtime_error(fmt::format(
            "{}, line {}: a line must be one JSON object in UTF-8, and this one fails at column {}", path,
            number, error.byte));
      result.notes.push_back(
          fmt::format("{} is cut off in line {}, and was read up to there.", path, number));
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("{}, line {}: {}", path, number, reason(error)));
    }
  }
  if (run.pauses.empty()) {
    result.notes.push_back(path + " holds no pauses.");
  } else {
    run.figures["total_ms"] = run.pauses.back().start_ms + run.pauses.back().pause_ms;
    add_figures(run);
  }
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

}  // namespace

std::string to_json_text(const Result& result) {
  Json json = result;
  json["schema"] = kResultSchema;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result parse_result_or_log(const std::string& text, const std::string& path) {
  const bool is_result = text.find("\"command_line\"") != std::string::npos;
  return is_result ? parse_result(text, path) : parse_log(text, path);
}

std::vector<Pause> read_pauses(const std::string& path) {
  return std::move(parse_log(read_file(path), path).runs[0].pauses);
}

}  // namespace jackdaw::bench
