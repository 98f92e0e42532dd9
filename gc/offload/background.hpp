// A thread that does one job at a time between pauses, in steps short enough to wait for.
//
// One thread at a time calls it. While it is idle, the caller may touch all that the job does.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace jackdaw {

class Background {
 public:
  ~Background();

  bool idle() const;

  // Calls `step` until it returns false. It must be idle. False if the system refuses a thread.
  bool start(std::function<bool()> step);

  // Each returns once it is idle: after the current step, or after the last.
  void halt() { await(true); }
  void finish() { await(false); }

 private:
  void await(bool halting);
  void serve();

  mutable std::mutex lock_;
  std::condition_variable changed_;
  std::function<bool()> step_;  // empty while idle
  bool running_ = false, halting_ = false, quitting_ = false;
  std::thread thread_;
};

}  // namespace jackdaw
