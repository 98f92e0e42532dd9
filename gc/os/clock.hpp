// Wall and CPU time, in milliseconds.
#pragma once

#include <ctime>

namespace jackdaw {

inline double clock_ms(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

inline double now_ms() { return clock_ms(CLOCK_MONOTONIC); }
inline double thread_cpu_ms() { return clock_ms(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace jackdaw
