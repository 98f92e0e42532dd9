// What the runner offers to the workloads and the memory managers.
#pragma once

#include <array>
#include <cstdint>

#include "bench/lab/latency.hpp"
#include "bench/workloads/memory/memory.h"

namespace jackdaw::bench {

// A pause that has just ended, then its phases. Calls must not overlap.
void report_pause(int64_t length_ns, int64_t safepoint_ns, uint64_t live_bytes, const char* kind);
void report_phase(int64_t ns, const char* name);

// The delays that the workload sees in its own requests.
Latencies& request_latencies();

// References that stay valid for a scope.
template <size_t count>
class Roots : public std::array<ref, count> {
 public:
  explicit Roots(mutator* m) : std::array<ref, count>{}, m_(m) {
    push_roots(m, &frame_, this->data(), count);
  }
  Roots(const Roots&) = delete;
  Roots& operator=(const Roots&) = delete;
  ~Roots() { pop_roots(m_, &frame_); }

 private:
  mutator* m_;
  root_frame frame_{};
};

// SplitMix64, which the peers' programs use too, so that all sides do the same work.
class Random {
 public:
  explicit Random(uint64_t seed = 0) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

 private:
  uint64_t state_;
};

}  // namespace jackdaw::bench
