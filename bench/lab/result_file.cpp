#include "bench/lab/result_file.hpp"

#include <nlohmann/json.hpp>

namespace jackdaw::bench {

// A field that a file lacks keeps its default, so fields can be added without a new schema.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Series, name, family, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Pause, start_ms, pause_ms, safepoint_ms, live_bytes, kind,
                                                phases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Run, group, name, series, flags, error, figures, pauses,
                                                latency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Result, command, command_line, version, date, machine,
                                                idle_hiccups, notes, series, runs)

namespace {

using Json = nlohmann::json;

constexpr int kResultSchema = 1;

}  // namespace

std::string to_json_text(const Result& result) {
  Json json = result;
  json["schema"] = kResultSchema;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace jackdaw::bench
