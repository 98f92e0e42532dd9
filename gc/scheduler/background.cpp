#include "gc/scheduler/background.hpp"

#include <pthread.h>

#include <csignal>
#include <system_error>

namespace jackdaw {

Background::~Background() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard guard(lock_);
    quitting_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

bool Background::idle() const {
  const std::lock_guard guard(lock_);
  return !wanted_ && !running_;
}

void Background::wake() {
  std::unique_lock guard(lock_);
  if (!thread_.joinable()) {
    // The host's handlers run on the host's threads: not on this one, nor on those that the driver starts.
    sigset_t all_signals, before;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &before);
    try {
      thread_ = std::thread([this] { serve(); });
    } catch (const std::system_error&) {
      thread_ = {};
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  wanted_ = thread_.joinable();
  guard.unlock();
  changed_.notify_all();
}

void Background::await(bool halting) {
  std::unique_lock guard(lock_);
  halting_ = halting;
  changed_.wait(guard, [&] { return !running_ && (halting || !wanted_); });
  wanted_ = halting_ = false;
}

void Background::serve() {
  pthread_setname_np(pthread_self(), "jackdaw-gpu");
  for (std::unique_lock guard(lock_);; changed_.notify_all()) {
    changed_.wait(guard, [&] { return (wanted_ && !halting_) || quitting_; });
    if (quitting_) return;
    wanted_ = false;
    running_ = true;
    guard.unlock();
    const bool more = step_();
    guard.lock();
    running_ = false;
    wanted_ |= more;
  }
}

}  // namespace jackdaw
