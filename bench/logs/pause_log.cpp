// Jackdaw's pause log: a JSON object to a line.

#include <fmt/format.h>

#include "bench/lab/json.hpp"
#include "bench/logs/lines.hpp"

namespace jackdaw::bench {
namespace {

constexpr int kLogSchema = 1;

// Other programs write logs too, and schema 1 left them free to use these names in their own way.
double lenient_quantity(const Json& object, std::string_view field) {
  const auto found = object.find(field);
  return found != object.end() && found->is_number() && *found > 0 ? found->get<double>() : 0;
}

std::string lenient_text(const Json& object, std::string_view field) {
  const auto found = object.find(field);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

Pause parse_pause(const Json& line) {
  if (!line.is_object()) throw std::runtime_error("a pause must be a JSON object");
  require_known_schema(line, kLogSchema);
  if (!line.value("kind", Json("")).is_string()) throw std::runtime_error("\"kind\" must be a string");
  Pause pause{.start_ms = quantity(line, "start_ms"),
              .pause_ms = quantity(line, "pause_ms"),
              .safepoint_ms = quantity(line, "safepoint_ms", 0),
              .live_bytes = quantity(line, "live_bytes", 0),
              .kind = line.value("kind", ""),
              .cause = lenient_text(line, "cause"),
              .late_thread = lenient_text(line, "last_thread"),
              .cpu_ms = lenient_quantity(line, "cpu_ms"),
              .assist_ms = lenient_quantity(line, "assist_ms"),
              .stall_ms = lenient_quantity(line, "stall_ms"),
              .committed_bytes = lenient_quantity(line, "committed_bytes"),
              .copied_bytes = lenient_quantity(line, "copied_bytes"),
              .root_slots = lenient_quantity(line, "root_slots"),
              .traced_objects = lenient_quantity(line, "traced_objects"),
              .undone = line.value("undone", Json()) == true};
  const auto phases = line.find("phases");
  if (phases == line.end()) return pause;
  if (!phases->is_object()) throw std::runtime_error("\"phases\" must be an object of milliseconds by name");
  for (const auto& phase : phases->items()) pause.phases[phase.key()] = quantity(*phases, phase.key());
  return pause;
}

void add_line(Log& log, const Json& line) {
  const Pause& pause = log.pauses.emplace_back(parse_pause(line));
  if (log.pauses.size() > 1 && pause.start_ms < log.pauses.end()[-2].start_ms)
    throw std::runtime_error("\"start_ms\" goes back in time; give each heap and run a log of its own");
  const auto cycle = line.find("cycle");
  if (cycle == line.end() || !cycle->is_object()) return;
  const double live_bytes = lenient_quantity(*cycle, "live_bytes");
  const std::string marker = lenient_text(*cycle, "marker");
  log.cycles.push_back({std::min(lenient_quantity(*cycle, "start_ms"), pause.end_ms()), pause.end_ms(),
                        live_bytes, pause.committed_bytes});
  log.cycle_costs.push_back({lenient_quantity(*cycle, "cpu_ms"), marker == "gpu" || marker == "emulated"});
}

}  // namespace

Log parse_pause_log(std::string_view text, const std::string& path) {
  Log log;
  for_each_line(text, path, [&](const LogLine& line) {
    try {
      add_line(log, Json::parse(line.text));
    } catch (const Json::parse_error& error) {
      if (!line.has_ending && error.byte > line.text.size()) return note_cut_off(log, path, line);
      throw std::runtime_error(fmt::format(
          "a line must be one JSON object in UTF-8, and this one fails at column {}{}", error.byte,
          log.pauses.empty() ? ". Nor is it a log of HotSpot's -Xlog or of Go's gctrace" : ""));
    } catch (const Json::exception& error) {
      throw std::runtime_error(reason(error));
    }
  });
  return log;
}

}  // namespace jackdaw::bench
