// A steal queue for each worker of one trace, and the choice of whom to rob. A task is a word that only the
// trace understands.
#pragma once

#include <deque>
#include <span>
#include <utility>

#include <jackdaw/jackdaw.h>

#include "gc/options/options.hpp"
#include "gc/scheduler/steal_queue.hpp"
#include "gc/scheduler/victim.hpp"

namespace jackdaw {

class StealQueues {
 public:
  StealQueues(const Options& options, unsigned workers) {
    for (unsigned worker = 0; worker < workers; ++worker) members_.emplace_back(options, worker, workers);
  }

  size_t batch_capacity() const { return members_[0].queue.capacity(); }
  bool is_offering(unsigned worker) const { return members_[worker].queue.size() != 0; }
  bool any_offered() const {
    return std::ranges::any_of(members_, [](const Member& member) { return member.queue.size() != 0; });
  }
  void set_place(unsigned worker, Place place) {
    members_[worker].place.store(place, std::memory_order_relaxed);
  }

  // Returns how many of `tasks`, from the first, went into the worker's queue.
  size_t offer(unsigned worker, std::span<const uint64_t> tasks) {
    return members_[worker].queue.push(tasks);
  }

  // Returns how many came back. Zero means that the worker's queue is empty.
  size_t take_back(unsigned worker, std::span<uint64_t> into) {
    StealQueue& queue = members_[worker].queue;
    while (queue.size() != 0)
      if (const size_t taken = queue.take(into)) return taken;
    return 0;
  }

  std::optional<unsigned> choose_victim(unsigned thief) {
    Member& self = members_[thief];
    ++self.attempts;
    const Place here = self.place.load(std::memory_order_relaxed);
    return self.chooser.choose([&](unsigned worker) {
      const Member& other = members_[worker];
      const size_t tasks = other.queue.size();
      return Candidate{
          tasks, tasks ? distance(here, other.place.load(std::memory_order_relaxed)) : Distance::remote};
    });
  }

  // Takes a fair share, given how many workers are `hungry`. Returns how many tasks that was.
  size_t steal(unsigned thief, unsigned victim, unsigned hungry, std::span<uint64_t> into) {
    StealQueue& queue = members_[victim].queue;
    const size_t stolen = queue.take(into.first(std::min(into.size(), fair_share(queue.size(), hungry))));
    members_[thief].successes += stolen != 0;
    return stolen;
  }

  // Adds the steals since the last call to `work`. No worker may be stealing.
  void report(jd_work& work) {
    for (Member& member : members_) {
      work.steal_attempts += std::exchange(member.attempts, 0);
      work.steal_successes += std::exchange(member.successes, 0);
    }
  }

 private:
  struct Member {
    Member(const Options& options, unsigned worker, unsigned workers)
        : queue(options.queue_size),
          chooser(worker, workers, sample_count(options.steal, workers), options.seed) {}

    StealQueue queue;
    std::atomic<Place> place{};
    alignas(cache_line) VictimChooser chooser;
    uint64_t attempts = 0, successes = 0;
  };

  std::deque<Member> members_;
};

}  // namespace jackdaw
