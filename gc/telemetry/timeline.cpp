#include "gc/telemetry/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jackdaw {
namespace {

// In the order of Activity.
constexpr const char* activity_names[] = {
    "",       "copying",        "marking",  "stealing",  "deferred copies",
    "asleep", "walking chains", "planning", "compacting"};

}  // namespace

Timeline::Timeline(const std::string& path, unsigned workers)
    : file_("trace", path), tracks_(is_on() ? workers : 0) {
  file_.write(R"([{"ph":"M","pid":1,"name":"process_name","args":{"name":"Jackdaw heap"}})");
}

Timeline::~Timeline() { file_.write("\n]\n"); }

void Timeline::add_span(const std::string& track, const char* name, double start_ms, double end_ms) {
  if (!is_on()) return;
  const auto out = std::back_inserter(unwritten_);
  const size_t id = std::ranges::find(track_names_, track) - track_names_.begin() + 1;
  if (id > track_names_.size()) {
    track_names_.push_back(track);
    fmt::format_to(out,
                   ",\n"
                   R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                   id, json_string(track));
  }
  // Whole nanoseconds, so that spans which meet do not overlap by a rounding error.
  const double start = std::round((start_ms - origin_ms_) * 1e6),
               end = std::round((end_ms - origin_ms_) * 1e6);
  fmt::format_to(out,
                 ",\n"
                 R"({{"ph":"X","pid":1,"tid":{},"name":"{}","ts":{:.3f},"dur":{:.3f}}})",
                 id, name, start / 1e3, (end - start) / 1e3);
}

void Timeline::write(const PauseRecord& pause) {
  if (!is_on()) return;
  const double start = pause.birth_ms + pause.start_ms;
  add_span("pauses", pause.kind == JD_MINOR ? "minor" : "full", start, start + pause.pause_ms);
  for (const Stop& stop : std::exchange(stops_, {}))
    add_span(fmt::format("mutator {}", stop.thread), "stopped", stop.start_ms, stop.end_ms);
  for (const auto& interval : pause.intervals)
    add_span("phases", name_of(interval.phase), pause.birth_ms + interval.start_ms,
             pause.birth_ms + interval.end_ms);
  for (size_t worker = 0; worker < tracks_.size(); ++worker) {
    auto& changes = tracks_[worker].changes;
    const std::string track = fmt::format("worker {}", worker);
    for (size_t from = 0, to = 1; to < changes.size(); ++to) {
      if (changes[to].activity == changes[from].activity) continue;
      if (changes[from].activity != Activity::none)
        add_span(track, activity_names[static_cast<size_t>(changes[from].activity)], changes[from].ms,
                 changes[to].ms);
      from = to;
    }
    changes.clear();
  }
  file_.write(unwritten_);
  unwritten_.clear();
}

}  // namespace jackdaw
