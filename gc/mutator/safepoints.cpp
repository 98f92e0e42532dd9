#include "gc/mutator/safepoints.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <jackdaw/heap.hpp>
#include <utility>

#include "gc/base/error.hpp"
#include "gc/os/clock.hpp"

namespace jackdaw {
namespace {

// Returns whether the mutator is running, and so will report. Allocation polls for free, since it must
// compare with `limit` anyway. See also publish_limit() in allocation.cpp.
bool request_stop(MutatorState& mutator) {
  store_relaxed(mutator.stop_requested, 1);
  store_release(mutator.limit, nullptr);
  mutator.stopped_ms = 0;
  return !(mutator.status.fetch_or(MutatorState::held) & MutatorState::parked);
}

// Nobody waits for a parked thread, so it would throw the count off.
void require_unparked(const MutatorState& mutator) {
  if (mutator.is_parked()) fatal("this thread is parked. Call jd_unpark first");
}

void lift_stop(MutatorState& mutator) {
  store_relaxed(mutator.stop_requested, 0);
  mutator.status &= MutatorState::parked;
}

}  // namespace

void Safepoints::report_stopped(MutatorState& mutator) {
  if (!stopping_) return;
  mutator.stopped_ms = now_ms();
  if (running_ == 1) {
    char name[16] = {};
    prctl(PR_GET_NAME, name);
    last_thread_ = std::string(name) + " (" + std::to_string(mutator.thread_id) + ")";
  }
  if (--running_ == 0) running_.wake();
}

// Gives up the lock.
void Safepoints::sit_out_pause(Guard& guard) {
  const uint32_t ended = pauses_ended_;
  const bool stopping = stopping_;
  any_waiting_ |= stopping;
  guard.unlock();
  if (stopping) pauses_ended_.await([&](uint32_t now) { return now != ended; });
}

MutatorState& Safepoints::attach(std::unique_ptr<MutatorState> mutator) {
  Guard guard(lock_);
  // A pause would wait for ever for the first mutator while the thread stood in the second.
  if (std::ranges::any_of(mutators_, [&](const auto& other) {
        return other->thread_id == mutator->thread_id && !other->is_parked();
      }))
    throw Error("jd_attach: this thread is already attached to the heap");
  ++arriving_;
  sit_out_pause(guard);
  guard.lock();
  --arriving_;
  try {
    mutators_.reserve(mutators_.size() + 1);
  } catch (...) {
    report_stopped(*mutator);
    throw;
  }
  if (stopping_) request_stop(*mutator);
  ++count_;
  return *mutators_.emplace_back(std::move(mutator));
}

void Safepoints::detach(MutatorState& mutator) {
  const Guard guard(lock_);
  const auto entry = std::ranges::find(mutators_, &mutator, &std::unique_ptr<MutatorState>::get);
  const auto owner = std::move(*entry);
  mutators_.erase(entry);
  --count_;
  report_stopped(mutator);
}

void Safepoints::park(MutatorState& mutator) {
  if (uint8_t free = 0; mutator.status.compare_exchange_strong(free, MutatorState::parked)) return;
  const Guard guard(lock_);
  mutator.status |= MutatorState::parked;
  report_stopped(mutator);
}

void Safepoints::unpark(MutatorState& mutator) {
  if (uint8_t parked = MutatorState::parked; mutator.status.compare_exchange_strong(parked, 0)) return;
  Guard guard(lock_);
  mutator.status &= MutatorState::held;
  sit_out_pause(guard);
}

void Safepoints::poll(MutatorState& mutator) {
  require_unparked(mutator);
  Guard guard(lock_);
  report_stopped(mutator);
  sit_out_pause(guard);
}

bool Safepoints::stop(MutatorState& leader) {
  require_unparked(leader);
  Guard guard(lock_);
  if (stopping_) {
    report_stopped(leader);
    sit_out_pause(guard);
    return false;
  }
  stopping_ = true;
  last_thread_.clear();
  unsigned running = arriving_;
  for (const auto& mutator : mutators_) running += request_stop(*mutator);
  running_ = running - 1;
  leader.stopped_ms = requested_ms_ = now_ms();
  guard.unlock();
  static constexpr timespec millisecond{0, 1'000'000};
  double reminded_ms = requested_ms_;
  const auto all_stopped = [&](uint32_t left) {
    if (left != 0 && now_ms() - reminded_ms >= 1) remind_late_threads(reminded_ms = now_ms());
    return left == 0;
  };
  running_.await(all_stopped, &millisecond);
  return true;
}

// One may have overwritten its limit just as it was cleared. One that has ended would hold up the pause for
// ever.
void Safepoints::remind_late_threads(double at_ms) {
  const Guard guard(lock_);
  for (const auto& mutator : mutators_) {
    if (mutator->is_parked() || mutator->stopped_ms != 0) continue;
    store_relaxed(mutator->limit, nullptr);
    if (at_ms - requested_ms_ >= 1000 && tgkill(getpid(), mutator->thread_id, 0) != 0 && errno == ESRCH)
      fatal("thread %d ended while it was attached. Call jd_detach first", mutator->thread_id);
  }
}

void Safepoints::resume() {
  Guard guard(lock_);
  stopping_ = false;
  for (const auto& mutator : mutators_) lift_stop(*mutator);
  const bool waiting = std::exchange(any_waiting_, false);
  ++pauses_ended_;
  guard.unlock();
  if (waiting) pauses_ended_.wake();
}

void Safepoints::forget_other_threads() {
  for (auto& mutator : mutators_) {
    // Another thread's state may be half changed, so it is dropped without a look inside.
    if (!pthread_equal(mutator->thread, pthread_self())) std::ignore = mutator.release();
  }
  std::erase(mutators_, nullptr);
  count_ = mutators_.size();
  stopping_ = false;
  arriving_ = 0;
  for (const auto& mutator : mutators_) {
    lift_stop(*mutator);
    mutator->thread_id = gettid();
  }
}

}  // namespace jackdaw
