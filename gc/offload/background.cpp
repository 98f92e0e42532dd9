#include "gc/offload/background.hpp"

#include <pthread.h>

#include <csignal>
#include <system_error>

namespace jackdaw {

Background::~Background() {
  if (!thread_.joinable()) return;
  halt();
  {
    const std::lock_guard guard(lock_);
    quitting_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

bool Background::idle() const {
  const std::lock_guard guard(lock_);
  return !step_;
}

bool Background::start(std::function<bool()> step) {
  if (!thread_.joinable()) {
    // The host's handlers run on the host's threads: not on this one, nor on those that the driver starts.
    sigset_t all_signals, before;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &before);
    bool started = true;
    try {
      thread_ = std::thread([this] { serve(); });
    } catch (const std::system_error&) {
      started = false;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (!started) return false;
  }
  {
    const std::lock_guard guard(lock_);
    step_ = std::move(step);
  }
  changed_.notify_all();
  return true;
}

void Background::await(bool halting) {
  std::unique_lock guard(lock_);
  if (halting && !running_) step_ = nullptr;  // rather than wait for the thread to be scheduled
  halting_ = halting;
  changed_.wait(guard, [&] { return !step_; });
  halting_ = false;
}

void Background::serve() {
  pthread_setname_np(pthread_self(), "jackdaw-gpu");
  for (std::unique_lock guard(lock_);; changed_.notify_all()) {
    changed_.wait(guard, [&] { return step_ || quitting_; });
    if (quitting_) return;
    for (running_ = true; running_;) {
      guard.unlock();
      const bool more = step_();
      guard.lock();
      running_ = more && !halting_;
    }
    step_ = nullptr;
  }
}

}  // namespace jackdaw
