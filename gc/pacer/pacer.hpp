// When to collect the old generation, and how hard mutators must help a cycle. It sees only sizes and times.
//
// The old generation may grow to twice the live data. *Room* is what is left of that, or of the free regions
// and holes below `max-heap` if those are less. A cycle starts when the room falls to twice what recent ones
// have consumed. Free regions alone are watched in the same way, since holes may be of no use to what is
// promoted.
//
// Mutators assist while marking is behind the consumption of that room. Past it the heap grows toward
// `max-heap`, and they assist harder.
#pragma once

#include <array>

#include "gc/base/arithmetic.hpp"
#include "gc/base/phases.hpp"
#include "gc/options/options.hpp"

namespace jackdaw {

struct Usage {
  size_t intake_bytes = 0;     // given to old objects, in all
  size_t allocated_bytes = 0;  // in all
  size_t old_bytes = 0;        // the memory that old objects hold, with the holes
  size_t hole_bytes = 0;
  size_t free_bytes = 0;  // that old objects could still take
  bool has_finalizers = false;
  double now_ms = 0;

  size_t physical_bytes() const { return free_bytes + hole_bytes; }
};

class Pacer {
 public:
  Pacer(const Options& options, const Usage& usage);

  // Cause::none if it is too early. Without a pause goal the collection is a full one, and needs no lead.
  Cause reason_to_collect(const Usage& usage) const;

  // How much more the old generation may take before that is due to have ended.
  size_t room_below_limit(const Usage& usage) const;

  // Whether it is time to see if the live data has shrunk.
  bool has_waited_long(double at_ms) const;

  bool is_large(size_t bytes) const { return bytes > options_.min_heap + tuning::shrink_check_bytes; }

  // ---- A collection; a full one makes the first call and the last ----
  void start(const Usage& usage);

  struct Pace {
    size_t marked_bytes = 0;  // mutators assist while fewer are marked
    double rest = 1;          // how many times as long as a step they then run
  };
  Pace pace(const Usage& usage, size_t marked_bytes) const;

  void start_sweeping(const Usage& usage);

  // Whether the program has used half of what the sweep found, so that the next cycle should not wait for
  // this one's evacuation. Not while more of the rest is in holes than in free regions.
  bool is_next_due(const Usage& usage) const;

  // For what the cycle has only moved.
  void discount_intake(size_t bytes) { forget_intake(start_.intake_bytes + bytes); }

  // For a full collection, whose count of live bytes covers all that has become old up to now.
  void forget_intake(size_t intake_bytes) {
    intake_before_ += intake_bytes - start_.intake_bytes;
    start_.intake_bytes = intake_bytes;
  }

  // `live_bytes` were alive at the start, and do not include what only finalization keeps.
  void end(const Usage& usage, size_t live_bytes, size_t pin_waste_bytes, double cpu_ms);

 private:
  // One measure of room.
  struct Budget {
    size_t after_last = 0, at_start = 0;
    std::array<size_t, tuning::remembered_cycles> consumed{};

    size_t lead(size_t least_divisor) const;
    double share_consumed(size_t now) const;
    void record(size_t bytes);
  };

  size_t load(const Usage& usage) const {
    return live_ + saturating_minus(usage.intake_bytes, intake_before_);
  }
  size_t room(const Usage& usage) const;
  bool should_check_for_shrinking(const Usage& usage) const;

  const Options& options_;
  size_t live_ = 0, intake_before_ = 0, limit_;
  Budget room_, free_;
  Usage start_, last_end_;
  double survival_ = 1, shrink_delay_ = 1, last_cpu_ms_ = 0;
};

}  // namespace jackdaw
