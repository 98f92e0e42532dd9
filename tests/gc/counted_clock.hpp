// Takes the machine's speed out of a heap's decisions.
#pragma once

namespace jackdaw::test {

// While it lasts, now_ms() on this thread starts from a fixed time and advances by a few microseconds at each
// reading. The collector reads the clock after so much work, so deadlines pass and steps end as they might on
// a real machine, but at the same points in every run.
class CountedClock {
 public:
  CountedClock();
  CountedClock(const CountedClock&) = delete;
  CountedClock& operator=(const CountedClock&) = delete;
  ~CountedClock();
};

}  // namespace jackdaw::test
