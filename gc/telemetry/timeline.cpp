#include "gc/telemetry/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "gc/os/system_files.hpp"
#include "gc/telemetry/pause_log.hpp"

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

void Timeline::add_span(const std::string& track, std::string_view name, double start_ms, double end_ms,
                        std::string_view facts) {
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
                 R"({{"ph":"X","pid":1,"tid":{},"name":"{}","ts":{:.3f},"dur":{:.3f},"args":{}}})",
                 id, name, start / 1e3, (end - start) / 1e3, facts);
}

void Timeline::add_counters(const PauseRecord& pause, double at_ms) {
  fmt::format_to(
      std::back_inserter(unwritten_),
      ",\n"
      R"({{"ph":"C","pid":1,"name":"bytes","ts":{0:.3f},"args":{{"live":{1},"committed":{2}}}}},)"
      "\n"
      R"({{"ph":"C","pid":1,"name":"ms","ts":{0:.3f},"args":{{"assists":{3:.4f},"stalls":{4:.4f}}}}})",
      (at_ms - origin_ms_) * 1e3, pause.live_bytes, pause.committed_bytes, pause.assist_ms, pause.stall_ms);
}

// A thread goes by the name that it had at its first pause.
const std::string& Timeline::track_of_mutator(int thread) {
  std::string& track = mutator_tracks_[thread];
  if (track.empty()) {
    const std::string name = read_system_file(fmt::format("/proc/self/task/{}/comm", thread));
    track = fmt::format("mutator {} ({})", name.substr(0, name.rfind('\n')), thread);
  }
  return track;
}

void Timeline::write(const PauseRecord& pause) {
  if (!is_on()) return;
  const double start = pause.birth_ms + pause.start_ms, end = start + pause.pause_ms;
  add_span("pauses", pause.kind == JD_MINOR ? "minor" : "full", start, end, to_json(pause));
  add_counters(pause, end);
  if (pause.cycle_phase != cycle_phase_) {
    if (cycle_phase_ != "idle") add_span("cycles", cycle_phase_, cycle_phase_start_ms_, end);
    cycle_phase_ = pause.cycle_phase;
    cycle_phase_start_ms_ = end;
  }
  for (const Stop& stop : std::exchange(stops_, {}))
    add_span(track_of_mutator(stop.thread), "stopped", stop.start_ms, stop.end_ms);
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
