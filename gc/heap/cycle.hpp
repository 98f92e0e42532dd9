// A cycle: one collection of the old generation while the program runs.
//
//   idle        The pacer finds that room is getting short.
//   preparing   Each minor pause promotes all its survivors, and copies some of the roots' values. The
//               one that copies the last takes the snapshot. young_snapshot.hpp has the exception.
//   marking     Steps mark what the snapshot reaches. The barrier saves what stores overwrite, and
//               jd_ephemeron_get what it hands out. New objects count as alive. A device may do most of it:
//               see device_marks.hpp.
//   clearing    Steps clear the ephemerons whose keys are white. jd_ephemeron_get takes such a key for dead.
//   reviving    Steps mark from the finalizable objects that were white. They are queued only afterwards,
//               since a mutator could otherwise change them with the barrier off.
//   sweeping    Steps turn the marks into holes, and the heap adopts the regions.
//   evacuating  If too many holes are going unused, each minor pause moves a few sparse regions.
//
// A step is about 50 microseconds of work. Idle threads do them if there are spare CPUs, and mutators if not:
// see assist.hpp. Steps also finish what a tenure has left, in any phase.
//
// The phase changes only in a pause. From marking on, that pause also holds every seat; if it cannot have
// them at once, a later one tries again. A heap with no weak objects goes from marking straight to sweeping.
#pragma once

#include "gc/evacuate/evacuation.hpp"
#include "gc/evacuate/tenure.hpp"
#include "gc/heap/policy.hpp"
#include "gc/mark/device_marks.hpp"
#include "gc/mark/sweeper.hpp"
#include "gc/scheduler/background.hpp"
#include "gc/weak/cycle_weak.hpp"

namespace jackdaw {

class Cycle {
 public:
  struct Parts {
    Context& context;
    Barrier& barrier;
    Roots& roots;
    WeakObjects& weak;
    Tenure& tenure;
    MinorCollector& minor;
    Policy& policy;
    SnapshotDevice& device;
  };

  // A step ends at this time, or after so many turns.
  struct Limit {
    double end_ms;
    size_t turns = SIZE_MAX;
  };

  explicit Cycle(const Parts& parts);

  Seats seats;

  CyclePhase phase() const { return phase_.load(std::memory_order_acquire); }
  bool is_running() const { return phase() != CyclePhase::idle; }

  // If the system has refused it memory. Only a full collection can follow.
  bool has_failed() const { return failed_.load(std::memory_order_relaxed); }

  // ---- In a pause ----
  enum class Survivors { promoted, may_stay_young };  // at the snapshot
  void start(Cause cause, Survivors survivors = Survivors::promoted);

  // Whether the next minor collection must leave nothing young, and whether there should be none.
  bool needs_all_promoted() const { return needs_all_promoted_ || awaits_probe_; }
  bool puts_off_minors() const { return puts_off_minors_; }
  void allow_minors() { puts_off_minors_ = false; }

  bool left_young_objects() const { return left_young_objects_; }

  // Only as many idle threads run as the running mutators leave CPUs. One more would make its CPU look busy
  // to the scheduler, which then lets two mutators share another for a tenth of a second.
  void leave_cpus_to(unsigned mutators);

  // Whether a cycle should start for the sake of its evacuation.
  bool could_defragment() const;

  // Before a minor collection that has a deadline. Returns the bytes of the old objects that it will move.
  size_t take_batch(Cause cause);
  void give_up_batch() { evacuation_.give_up_batch(); }

  // After the minor collection: moves on to the next phase, if it can. `at_milestone` is called with every
  // seat held, at each point where the verifier has something to check.
  enum class Milestone { snapshot, marked, cleared, sweeping, swept };
  void advance(FunctionRef<void(Milestone)> at_milestone);

  // So that the map of objects has no dead one whose slots dangle.
  void finish_sweeping();

  // Before a full collection. Afterwards no mark is set, no hole is listed, and no header is stale.
  void abandon();

  // In a forked child, with every seat held.
  void forget_threads();

  // ---- Under the heap's lock ----
  // Adopts some of what has been swept, and sets the pace of marking.
  void catch_up(size_t regions);

  // ---- From any thread ----
  bool has_work() const { return is_running() || tenure_.has_work(); }
  bool is_ready_for_pause() const;
  bool lags() const { return marker_.marked_bytes() < target_bytes_.load(std::memory_order_relaxed); }
  double rest_after_assist() const { return rest_.load(std::memory_order_relaxed); }

  // False if there was nothing to do.
  bool step(Limit limit);

  // Has an idle thread do steps, if there is work and the heap has such threads.
  void wake_thread();
  bool a_thread_keeps_up(double at_ms) const;
  void stop_threads();

  double step_ms() const { return step_ms_.load(std::memory_order_relaxed); }

 private:
  void set_phase(CyclePhase phase);
  bool take_snapshot();
  bool has_weak_work() const { return weak_.has_work() && !device_marks_.awaits_cpu(); }
  bool finish_tracing();
  bool is_ready_to_sweep();
  void start_sweeping();
  void end();
  void return_to_idle();

  bool take_turn(unsigned seat);
  bool take_marking_turn(unsigned seat);
  bool take_sweeping_turn(unsigned seat);
  bool may_run(size_t thread) const;
  bool step_in_thread(size_t thread);

  const Options& options_;
  Context& context_;
  Space& space_;
  Barrier& barrier_;
  Roots& roots_;
  WeakObjects& weak_objects_;
  Tenure& tenure_;
  MinorCollector& minor_;
  Policy& policy_;
  SnapshotDevice& device_;

  std::atomic<CyclePhase> phase_{CyclePhase::idle};
  RootCopy root_copy_;
  SnapshotMarker marker_;
  DeviceMarks device_marks_{space_, marker_};  // after the roots, which its job reads
  CycleWeak weak_;
  Sweeper sweeper_;
  Evacuation evacuation_;

  Nepotism::Role role_ = Nepotism::Role::none;
  bool awaits_probe_ = false;  // the nursery that a role needs has yet to be filled
  Span sample_;                // of a test
  bool needs_all_promoted_ = false, puts_off_minors_ = false, left_young_objects_ = false;

  jd_cycle record_{};
  size_t unscanned_roots_ = 0;  // the first so many of the copy are those that minor collections pass over
  size_t preparing_pauses_ = 0, snapshot_delays_ = 0, relabelled_before_sweep_ = 0, strong_bytes_ = 0;
  double step_ms_at_start_ = 0;
  std::atomic<bool> failed_{false}, may_sweep_{false}, swept_{false};
  std::atomic<size_t> target_bytes_{0}, spare_cpus_{0};
  std::atomic<double> rest_{1}, step_ms_{0}, thread_seen_ms_{0};
  std::deque<Background> threads_;
};

}  // namespace jackdaw
