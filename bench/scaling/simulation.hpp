// A parallel copying trace in virtual time, for more workers than the machine has cores.
//
// Each worker is a fiber with a clock, and the one furthest behind runs next. The steal queue, the victim
// choice, the idle loop and the termination count are gc/scheduler's own code. The tracing is a stand-in that
// charges the costs below. Memory bandwidth is not modelled, so the figures compare policies and predict no
// machine's pause.
#pragma once

#include <cstdint>
#include <string>

#include "bench/pauses/blueprint.hpp"
#include "gc/options/policies.hpp"

namespace jackdaw::bench {

// In nanoseconds. Reading a cache line that another worker has written since is a miss.
struct Costs {
  double object = 15;
  double byte = 0.1;
  double hit = 3;
  double miss = 50;          // within a NUMA node
  double remote_miss = 130;  // across nodes
  double steal = 100;        // besides its misses
  double spin = 25;
  double wake_call = 1000;  // for the waker
  double wake_up = 10000;   // until the sleeper runs

  std::string describe() const;
};

struct SimulatedPolicy {
  unsigned workers;
  unsigned samples;  // queues that a thief compares
  TerminationPolicy termination;
  uint64_t seed;
};

struct SimulatedPause {
  double ms = 0;
  double spinning_ms = 0;  // summed over the workers: awake and hungry
  uint64_t traced_objects = 0;
  uint64_t copied_bytes = 0;
  uint64_t steal_attempts = 0;
  uint64_t steal_successes = 0;
};

SimulatedPause simulate(const Blueprint& blueprint, const SimulatedPolicy& policy, const Costs& costs);

}  // namespace jackdaw::bench
