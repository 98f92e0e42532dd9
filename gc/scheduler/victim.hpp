// Chooses whom to steal from: steal-best-of-many (Horie, Ogata, Takeuchi and Horii, ISMM 2019).
//
// A thief samples several queues and robs the longest. With many workers few queues hold tasks, and two
// samples mostly find none, so the number of samples grows with the number of workers. Our addition: among
// the queues that have tasks, a nearer one wins over a longer one.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "gc/options/policies.hpp"
#include "gc/os/topology.hpp"

namespace jackdaw {

// How many queues a thief compares. The paper's formula is not known to us. In simulation it pays to grow
// slowly: with more samples, thieves herd onto one victim.
constexpr unsigned sample_count(StealPolicy policy, unsigned workers) {
  return std::min(workers - 1,
                  policy == StealPolicy::best_of_2 ? 2 : std::max<unsigned>(3, std::bit_width(workers)));
}

// The most that a thief takes from a queue, while `others` are hungry too. The oldest tasks hold most of the
// work, so a thief that took many would leave the others crumbs.
constexpr size_t fair_share(size_t tasks, unsigned others) { return tasks / (others + 1) + 1; }

struct Candidate {
  size_t tasks;
  Distance distance;
};

class VictimChooser {
 public:
  VictimChooser(unsigned self, unsigned workers, unsigned samples, uint64_t seed)
      : self_(self), workers_(workers), samples_(samples), state_(seed + self * 0x9e3779b97f4a7c15) {}

  // `look(worker)` gives a Candidate. Empty if no sampled queue has a task.
  template <class Look>
  std::optional<unsigned> choose(Look look) {
    std::optional<unsigned> victim;
    Candidate best{};
    const unsigned others = workers_ - 1;
    for (unsigned sample = 0; sample < samples_; ++sample) {
      const unsigned worker = (self_ + 1 + (samples_ == others ? sample : random_below(others))) % workers_;
      const Candidate candidate = look(worker);
      if (candidate.tasks == 0) continue;
      if (!victim || candidate.distance < best.distance ||
          (candidate.distance == best.distance && candidate.tasks > best.tasks)) {
        victim = worker;
        best = candidate;
      }
    }
    return victim;
  }

 private:
  unsigned random_below(unsigned bound) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return (state_ >> 32) * bound >> 32;
  }

  unsigned self_, workers_, samples_;
  uint64_t state_;
};

}  // namespace jackdaw
