// A thread that works between pauses, in steps short enough to wait for.
//
// Any thread may wake it. While it is idle, and nobody can wake it, the caller may touch all that a step
// does.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace jackdaw {

class Background {
 public:
  // `step` says whether there is more to do.
  explicit Background(std::function<bool()> step) : step_(std::move(step)) {}
  ~Background();

  bool idle() const;

  // Has it start at least one more step, unless the system refuses a thread.
  void wake();

  // Each returns once it is idle: after the current step, or after the last.
  void halt() { await(true); }
  void finish() { await(false); }

 private:
  void await(bool halting);
  void serve();

  std::function<bool()> step_;
  mutable std::mutex lock_;
  std::condition_variable changed_;
  bool wanted_ = false, running_ = false, halting_ = false, quitting_ = false;
  std::thread thread_;
};

}  // namespace jackdaw
