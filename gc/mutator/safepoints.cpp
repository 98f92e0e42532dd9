#include "gc/mutator/safepoints.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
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
  mutator.clear_limits();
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

void Safepoints::count_down(MutatorState& mutator) {
  std::atomic_ref(mutator.stopped_ms).store(now_ms(), std::memory_order_relaxed);
  if (--running_ != 1) return;
  char name[16] = {};
  prctl(PR_GET_NAME, name);
  std::snprintf(last_thread_.data(), last_thread_.size(), "%s (%d)", name, mutator.thread_id);
  running_ = 0;
  running_.wake();
}

void Safepoints::report_stopped(MutatorState& mutator) {
  if (stopping_) count_down(mutator);
}

// Reports each running mutator of this one's thread.
void Safepoints::report_thread_stopped(MutatorState& mutator, const MutatorState* except) {
  if (!mutator.shares_thread) return &mutator == except ? void() : report_stopped(mutator);
  for (const auto& other : mutators_) {
    if (other->thread_id != mutator.thread_id || other->is_parked() || other.get() == except) continue;
    other->capture_native_stack();
    report_stopped(*other);
  }
}

// Gives up the lock.
void Safepoints::sit_out_pause(Guard& guard) {
  const uint32_t ended = pauses_ended_;
  const bool stopping = stopping_;
  guard.unlock();
  if (stopping) await_end(ended);
}

// It counts itself asleep before it last looks, and resume() ends the pause before it looks for sleepers.
void Safepoints::await_end(uint32_t ended) {
  pool_.stand_by([&] { return pauses_ended_ != ended; });
  ++sleepers_;
  while (pauses_ended_ == ended) pauses_ended_.sleep_if(ended);
  --sleepers_;
}

MutatorState& Safepoints::attach(std::unique_ptr<MutatorState> mutator) {
  Guard guard(lock_);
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
  for (const auto& other : mutators_)
    if (other->thread_id == mutator->thread_id) other->shares_thread = mutator->shares_thread = true;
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
  ++activity_;
  report_stopped(mutator);
}

void Safepoints::park(MutatorState& mutator) {
  mutator.capture_native_stack();
  if (uint8_t free = 0; mutator.status.compare_exchange_strong(free, MutatorState::parked)) return;
  const Guard guard(lock_);
  mutator.status |= MutatorState::parked;
  report_stopped(mutator);
}

void Safepoints::unpark(MutatorState& mutator) {
  store_relaxed(mutator.has_run, true);
  if (uint8_t parked = MutatorState::parked; mutator.status.compare_exchange_strong(parked, 0)) return;
  Guard guard(lock_);
  mutator.status &= MutatorState::held;
  report_thread_stopped(mutator, &mutator);
  sit_out_pause(guard);
}

bool Safepoints::poll(MutatorState& mutator) {
  require_unparked(mutator);
  mutator.capture_native_stack();
  if (mutator.status & MutatorState::held && !mutator.shares_thread &&
      spin_for(tuning::spin_before_sleep_ms, [&] { return counted_.load(); })) {
    const uint32_t ended = pauses_ended_;
    count_down(mutator);
    await_end(ended);
    return true;
  }
  Guard guard(lock_);
  const bool stopping = stopping_;
  if (!stopping) store_relaxed(mutator.stop_requested, 0);
  report_thread_stopped(mutator);
  sit_out_pause(guard);
  return stopping;
}

bool Safepoints::stop(MutatorState& leader) {
  require_unparked(leader);
  leader.capture_native_stack();
  Guard guard(lock_);
  if (stopping_) {
    report_thread_stopped(leader);
    sit_out_pause(guard);
    return false;
  }
  stopping_ = true;
  unsigned running = arriving_;
  for (const auto& mutator : mutators_) running += request_stop(*mutator);
  stopped_count_ = running;
  running_ = running > 1 ? running : 0;
  report_thread_stopped(leader, &leader);
  last_thread_ = {};
  leader.stopped_ms = requested_ms_ = now_ms();
  counted_ = true;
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

bool Safepoints::stop_if_all_parked() {
  const Guard guard(lock_);
  if (stopping_ || arriving_ != 0) return false;
  stopping_ = std::ranges::all_of(mutators_, [](const auto& mutator) {
    uint8_t parked = MutatorState::parked;
    return mutator->status.compare_exchange_strong(parked, MutatorState::parked | MutatorState::held);
  });
  for (const auto& mutator : mutators_) {
    if (stopping_)
      request_stop(*mutator);
    else
      mutator->status &= MutatorState::parked;
  }
  if (!stopping_) return false;
  requested_ms_ = now_ms();
  stopped_count_ = 0;
  last_thread_ = {};
  return true;
}

void Safepoints::for_each(FunctionRef<void(MutatorState&)> visit) {
  const Guard guard(lock_);
  for (const auto& mutator : mutators_) visit(*mutator);
}

uint64_t Safepoints::activity() {
  const Guard guard(lock_);
  for (const auto& mutator : mutators_)
    activity_ += std::atomic_ref(mutator->has_run).exchange(false) || !mutator->is_parked();
  return activity_;
}

// One may have overwritten its limit just as it was cleared. One that has ended would hold up the pause for
// ever.
void Safepoints::remind_late_threads(double at_ms) {
  const Guard guard(lock_);
  for (const auto& mutator : mutators_) {
    if (mutator->is_parked() || std::atomic_ref(mutator->stopped_ms).load(std::memory_order_relaxed) != 0)
      continue;
    mutator->clear_limits();
    if (at_ms - requested_ms_ >= 1000 && tgkill(getpid(), mutator->thread_id, 0) != 0 && errno == ESRCH)
      fatal("thread %d ended while it was attached. Call jd_detach first", mutator->thread_id);
  }
}

void Safepoints::resume() {
  Guard guard(lock_);
  counted_ = stopping_ = false;
  for (const auto& mutator : mutators_) lift_stop(*mutator);
  ++pauses_ended_;
  guard.unlock();
  if (sleepers_ != 0) pauses_ended_.wake();
}

void Safepoints::forget_other_threads() {
  for (auto& mutator : mutators_) {
    // Another thread's state may be half changed, so it is dropped without a look inside.
    if (!pthread_equal(mutator->thread, pthread_self())) std::ignore = mutator.release();
  }
  std::erase(mutators_, nullptr);
  count_ = mutators_.size();
  counted_ = stopping_ = false;
  arriving_ = sleepers_ = 0;
  lock_.forget_sleepers();
  for (const auto& mutator : mutators_) {
    lift_stop(*mutator);
    mutator->thread_id = gettid();
  }
}

}  // namespace jackdaw
