// `trace=FILE`: the pauses, the cycles, and what each worker and mutator did, in Chrome's trace format.
//
// Each worker notes its own changes of activity during a pause, and the collecting thread writes them out
// afterwards. The format allows the closing bracket to be missing, so the trace of a process that crashed
// opens too.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gc/os/atomic.hpp"
#include "gc/telemetry/output_file.hpp"
#include "gc/telemetry/pause_record.hpp"

namespace jackdaw {

enum class Activity {
  none,
  copying,
  marking,
  stealing,
  deferred_copies,
  asleep,
  walking_chains,
  planning,
  compacting
};

class Timeline {
 public:
  Timeline(const std::string& path, unsigned workers);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  bool is_on() const { return file_.is_open(); }

  void enter(unsigned worker, Activity activity) {
    if (is_on()) tracks_[worker].changes.push_back({activity, now_ms()});
  }

  // For the collecting thread. Times are those of now_ms().
  void add_stop(int thread, double start_ms, double end_ms) { stops_.push_back({thread, start_ms, end_ms}); }

  void write(const PauseRecord& pause);

  // In a forked child, whose events would break the parent's file.
  void abandon() { file_.close(); }

 private:
  struct Change {
    Activity activity;
    double ms;
  };
  struct alignas(cache_line) Track {
    Vector<Change> changes;
  };

  struct Stop {
    int thread;
    double start_ms, end_ms;
  };

  // The track is made on first use. `facts` is a JSON object.
  void add_span(const std::string& track, std::string_view name, double start_ms, double end_ms,
                std::string_view facts = "{}");
  void add_counters(const PauseRecord& pause, double at_ms);
  const std::string& track_of_mutator(int thread);

  OutputFile file_;
  Vector<Stop> stops_;
  std::vector<Track> tracks_;
  std::vector<std::string> track_names_;
  std::map<int, std::string> mutator_tracks_;
  std::string unwritten_;
  std::string_view cycle_phase_ = "idle";
  double cycle_phase_start_ms_ = 0;
  double origin_ms_ = now_ms();
};

}  // namespace jackdaw
