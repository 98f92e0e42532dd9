// The work of a cycle between pauses, and the idle threads that do it.
#include "gc/heap/cycle.hpp"

namespace jackdaw {

// While ephemerons wait in the table, only the first seat marks, and tells them what it reaches.
bool Cycle::take_marking_turn(unsigned seat) {
  if (device_marks_.holds_marker()) return device_marks_.advance();
  if (seat != 0) return !weak_.is_waiting() && marker_.advance(seat, {});
  Trace& trace = marker_.trace(0);
  jd_work& work = marker_.work(0);
  const auto wake = [&](size_t word) { weak_.wake(word, trace, work); };
  if (marker_.advance(0, weak_.is_waiting() ? Watcher(wake) : Watcher())) return true;
  if (!has_weak_work()) return false;
  seats.set_has_tasks(0, false);
  if (weak_.awaits_trace() && !marker_.is_nearly_done()) return false;
  seats.set_has_tasks(0, true);
  weak_.advance(trace, work);
  return true;
}

// The weak lists need the marks, so no region is swept before they have been pruned.
bool Cycle::take_sweeping_turn(unsigned seat) {
  if (may_sweep_.load(std::memory_order_acquire)) return sweeper_.advance();
  if (seat != 0) return false;
  if (weak_.has_work()) {
    weak_.advance(marker_.trace(0), marker_.work(0));
  } else if (WordList::Chunk* roots = root_copy_.values.first()) {
    const std::span unscanned = roots->words().first(std::min(unscanned_roots_, roots->words().size()));
    for (const jd_value value : unscanned) space_.candidates.veto(value);
    unscanned_roots_ -= unscanned.size();
    root_copy_.values.drop_first_chunk();
  } else {
    marker_.release();
    may_sweep_.store(true, std::memory_order_release);
  }
  return true;
}

bool Cycle::take_turn(unsigned seat) {
  if (tenure_.advance() || space_.candidates.scan_some()) return true;
  if (has_failed()) return false;
  switch (phase()) {
    case CyclePhase::marking:
    case CyclePhase::reviving:
      return take_marking_turn(seat);
    case CyclePhase::clearing:
      if (seat != 0 || !weak_.has_work()) return false;
      weak_.advance(marker_.trace(0), marker_.work(0));
      return true;
    case CyclePhase::sweeping:
      return take_sweeping_turn(seat);
    default:
      return false;
  }
}

bool Cycle::step(Limit limit) {
  const std::optional<unsigned> seat = seats.take();
  if (!seat) return false;
  const double start_ms = now_ms();
  double end_ms = start_ms;
  size_t turns = 0;
  try {
    while (turns < limit.turns && take_turn(*seat)) {
      ++turns;
      end_ms = now_ms();
      if (end_ms >= limit.end_ms || seats.are_all_wanted()) break;
    }
  } catch (const std::bad_alloc&) {
    failed_ = true;
  }
  if (phase() == CyclePhase::marking || phase() == CyclePhase::reviving)
    marker_.end_step(
        *seat, weak_.is_waiting() ? SnapshotMarker::Sharing::none : SnapshotMarker::Sharing::with_others);
  step_ms_.fetch_add(end_ms - start_ms, std::memory_order_relaxed);
  seats.leave(*seat);
  return turns != 0;
}

bool Cycle::is_ready_for_pause() const {
  if (has_failed()) return true;
  switch (phase()) {
    case CyclePhase::idle:
      return false;
    case CyclePhase::preparing:
      return true;
    case CyclePhase::sweeping:
      return swept_.load(std::memory_order_relaxed);
    case CyclePhase::evacuating:
      return space_.candidates.are_lists_whole();
    default:
      return !device_marks_.holds_marker() && marker_.is_nearly_done() && !has_weak_work();
  }
}

void Cycle::catch_up(size_t regions) {
  if (phase() <= CyclePhase::preparing) return;
  const Pacer::Pace pace = policy_.pace(marker_.marked_bytes());
  // The later phases are short, as a device's marking is, and lag only once the room is nearly gone.
  const bool paced =
      (phase() == CyclePhase::marking && !device_marks_.holds_marker()) || pace.marked_bytes == SIZE_MAX;
  target_bytes_.store(paced ? pace.marked_bytes : 0, std::memory_order_relaxed);
  rest_.store(pace.rest, std::memory_order_relaxed);
  if (phase() == CyclePhase::sweeping && may_sweep_.load(std::memory_order_acquire) && !swept_)
    swept_ = sweeper_.adopt(regions);
}

void Cycle::leave_cpus_to(unsigned mutators) {
  const size_t cpus = std::max(options_.limits.cpus, options_.usable_workers());
  spare_cpus_.store(saturating_minus(cpus, mutators), std::memory_order_relaxed);
}

bool Cycle::may_run(size_t thread) const {
  return thread < std::min(threads_.size(), spare_cpus_.load(std::memory_order_relaxed));
}

// Each thread wakes the next while there is more than it can do.
bool Cycle::step_in_thread(size_t thread) {
  if (!may_run(thread)) return false;
  const double start_ms = now_ms();
  thread_seen_ms_.store(start_ms, std::memory_order_relaxed);
  const bool worked = step({.end_ms = start_ms + tuning::step_ms});
  if (worked && may_run(thread + 1) && threads_[thread + 1].idle() &&
      (marker_.has_tasks_to_spare() || device_marks_.holds_marker() || phase() == CyclePhase::sweeping))
    threads_[thread + 1].wake();
  return worked;
}

void Cycle::wake_thread() {
  if (!may_run(0) || !threads_[0].idle() ||
      (is_ready_for_pause() && !tenure_.has_work() && !space_.candidates.has_work() &&
       space_.greys.empty()) ||
      !has_work())
    return;
  if (threads_[0].wake()) thread_seen_ms_.store(now_ms(), std::memory_order_relaxed);
}

bool Cycle::a_thread_keeps_up(double at_ms) const {
  return at_ms - thread_seen_ms_.load(std::memory_order_relaxed) < tuning::thread_silence_ms;
}

// In order, since each may wake the next.
void Cycle::stop_threads() {
  for (Background& thread : threads_) thread.stop();
}

}  // namespace jackdaw
