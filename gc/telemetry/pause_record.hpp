// What is known about one pause, gathered while it runs.
#pragma once

#include <jackdaw/jackdaw.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <string_view>

#include "gc/base/phases.hpp"
#include "gc/os/clock.hpp"
#include "gc/os/spare_memory.hpp"

namespace jackdaw {

struct PauseRecord : jd_pause {
  struct Interval {
    PausePhase phase;
    double start_ms, end_ms;
  };

  // Times in the record count from `heap_birth_ms` on the clock of now_ms().
  explicit PauseRecord(double heap_birth_ms) : jd_pause{}, birth_ms(heap_birth_ms) {}

  // The copy is only for the callback, and points into itself.
  PauseRecord(const PauseRecord& other)
      : jd_pause(other), birth_ms(other.birth_ms), totals_(other.totals_), cycle_(other.cycle_) {
    phases = totals_.data();
    if (cycle) cycle = &cycle_;
    // The next full collection overwrites the original text.
    if (kind == JD_FULL) marker_reason = "the program was idle";
  }
  PauseRecord& operator=(const PauseRecord&) = delete;

  double elapsed_ms() const { return now_ms() - birth_ms; }

  void begin(Cause why) {
    static_cast<jd_pause&>(*this) = {};
    cause = name_of(why);
    marker = "cpu";
    marker_reason = "";
    intervals.clear();
    totals_.clear();
  }

  // Names the time since the last phase ended, and returns it.
  double end_phase(PausePhase phase) {
    const char* name = name_of(phase);
    const double start = intervals.empty() ? start_ms : intervals.back().end_ms, end = elapsed_ms();
    intervals.push_back({phase, start, end});
    auto total =
        std::ranges::find_if(totals_, [&](const jd_phase& p) { return std::string_view(p.name) == name; });
    if (total == totals_.end()) total = totals_.insert(total, {name, 0});
    total->ms += end - start;
    phases = totals_.data();
    phase_count = totals_.size();
    return end - start;
  }

  void end_cycle(const jd_cycle& ended) { cycle = &(cycle_ = ended); }

  double birth_ms;
  Vector<Interval> intervals;
  const char* last_thread = "";  // the last other thread to reach the safepoint

 private:
  Vector<jd_phase> totals_;
  jd_cycle cycle_{};
};

// jd_work is nothing but counters.
inline void operator+=(jd_work& total, const jd_work& more) {
  using Counters = std::array<uint64_t, sizeof(jd_work) / sizeof(uint64_t)>;
  auto sum = std::bit_cast<Counters>(total);
  std::ranges::transform(sum, std::bit_cast<Counters>(more), sum.begin(), std::plus());
  total = std::bit_cast<jd_work>(sum);
}

}  // namespace jackdaw
