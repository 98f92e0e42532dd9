#include "bench/scaling/simulation.hpp"

#include <fmt/format.h>

#include <boost/context/fiber.hpp>

#include <deque>
#include <queue>

#include "gc/scheduler/steal_queue.hpp"
#include "gc/scheduler/termination.hpp"
#include "gc/scheduler/victim.hpp"

namespace jackdaw::bench {
namespace {

constexpr unsigned kWorkersPerCache = 8;
constexpr unsigned kWorkersPerNode = 64;

// A cache line that workers share. Writes to it take turns.
class Line {
 public:
  explicit Line(unsigned workers) : seen_(workers) {}

  bool is_stale_for(unsigned worker) { return std::exchange(seen_[worker], version_) != version_; }

  // Returns when the write is done.
  double write(unsigned worker, double now, double hit, double miss) {
    free_at_ = std::max(free_at_, now) + (std::exchange(writer_, worker) == worker ? hit : miss);
    seen_[worker] = ++version_;
    return free_at_;
  }

  unsigned writer() const { return writer_; }

 private:
  std::vector<uint32_t> seen_;
  uint32_t version_ = 1;
  unsigned writer_ = 0;
  double free_at_ = 0;
};

class Worker;

struct World {
  const Blueprint& blueprint;
  const SimulatedPolicy& policy;
  const Costs& costs;
  std::vector<bool> claimed;
  Termination termination;
  Line termination_line;
  std::deque<Worker> workers;
  std::deque<unsigned> sleepers;
  std::vector<size_t> deferred_bodies;
  using Turn = std::pair<double, unsigned>;  // a time and a worker
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  SimulatedPause pause;
};

class Worker {
 public:
  Worker(World& world, unsigned id)
      : queue_(tuning::queue_tasks),
        world_(world),
        costs_(world.costs),
        id_(id),
        queue_line_(world.policy.workers),
        chooser_(id, world.policy.workers, world.policy.samples, world.policy.seed),
        fiber_([this](boost::context::fiber&& caller) {
          caller_ = std::move(caller);
          live();
          return std::move(caller_);
        }) {}

  void resume_at(double time) {
    now_ = time;
    fiber_ = std::move(fiber_).resume();
  }
  double now() const { return now_; }

  // What find_work asks of a thief.

  std::optional<unsigned> choose_victim() {
    const double start = now_;
    ++world_.pause.steal_attempts;
    read(world_.termination_line);
    const auto victim = chooser_.choose([&](unsigned other) {
      read(world_.workers[other].queue_line_);
      return Candidate{world_.workers[other].queue_.size(), distance_to(other)};
    });
    catch_up();
    count_spinning(now_ - start);
    return victim;
  }

  bool steal_from(unsigned victim) {
    const double start = now_;
    Worker& owner = world_.workers[victim];
    write(world_.termination_line);
    read(owner.queue_line_);
    if (owner.is_offering()) {
      now_ += costs_.steal;
      write(owner.queue_line_);
    }
    const bool stolen = take_from(owner.queue_);
    world_.pause.steal_successes += stolen;
    if (!stolen) write(world_.termination_line);
    count_spinning(now_ - start);
    return stolen;
  }

  bool do_deferred_work() {
    if (world_.deferred_bodies.empty()) return false;
    now_ += costs_.miss;
    copy(world_.deferred_bodies.back());
    world_.deferred_bodies.pop_back();
    catch_up();
    return true;
  }

  void relax(unsigned /*failures*/) {
    now_ += costs_.spin;
    count_spinning(costs_.spin);
  }

  void sleep() {
    if (world_.termination.over() || std::ranges::any_of(world_.workers, &Worker::is_offering)) return;
    world_.sleepers.push_back(id_);
    caller_ = std::move(caller_).resume();
  }

  void wake_all() { wake(world_.policy.workers); }

 private:
  void live() {
    if (id_ == 0)
      for (const NodeId root : world_.blueprint.roots) visit(root);
    for (bool busy = id_ == 0 || look_for_work(); busy; busy = look_for_work()) {
      while (!stack_.empty() || take_from(queue_)) work_one_turn();
      write(world_.termination_line);
      if (world_.termination.rest()) wake_all();
    }
    while (do_deferred_work()) continue;
  }

  bool look_for_work() { return find_work(world_.termination, world_.policy.termination, *this); }
  size_t hungry() const { return world_.policy.workers - world_.termination.busy(); }

  void work_one_turn() {
    for (int step = 0; step < tuning::steps_per_turn && !stack_.empty(); ++step) {
      const auto node = static_cast<NodeId>(stack_.back());
      stack_.pop_back();
      const Form form = world_.blueprint.forms[node];
      for (size_t slot = form.slots(); slot-- > 0;) visit(world_.blueprint.link(node, slot));
      ++world_.pause.traced_objects;
      now_ += costs_.object;
      const size_t words = form.heap_bytes() / sizeof(uint64_t);
      if (world_.policy.termination == TerminationPolicy::spinless && form.slots() == 0 &&
          words >= tuning::deferred_words && hungry() > 0) {
        world_.deferred_bodies.push_back(form.heap_bytes());
      } else {
        copy(form.heap_bytes());
        step += static_cast<int>(words / tuning::words_per_step);
      }
    }
    read(world_.termination_line);
    catch_up();
    if (hungry() > 0 && !is_offering() && stack_.size() > 1) offer();
  }

  void visit(NodeId node) {
    if (node == kNull || world_.claimed[node]) return;
    world_.claimed[node] = true;
    stack_.push_back(node);
  }

  void copy(size_t bytes) {
    world_.pause.copied_bytes += bytes;
    now_ += costs_.byte * bytes;
  }

  // Offers the oldest tasks, which hold most of the work.
  void offer() {
    const size_t share = std::clamp(hungry(), stack_.size() / tuning::share_divisor, stack_.size() / 2);
    write(queue_line_);
    const size_t offered = queue_.push({stack_.data(), share});
    stack_.erase(stack_.begin(), stack_.begin() + offered);
    wake(offered);
  }

  bool take_from(StealQueue& queue) {
    stack_.resize(&queue == &queue_ ? queue.size() : fair_share(queue.size(), hungry()));
    stack_.resize(queue.take(stack_));
    return !stack_.empty();
  }

  bool is_offering() const { return queue_.size() != 0; }

  void wake(unsigned count) {
    if (!world_.sleepers.empty()) now_ += costs_.wake_call;
    for (; count > 0 && !world_.sleepers.empty(); --count, world_.sleepers.pop_front())
      world_.turns.emplace(now_ + costs_.wake_up, world_.sleepers.front());
  }

  Distance distance_to(unsigned other) const {
    const auto place = [](unsigned worker) {
      return Place{static_cast<uint16_t>(worker / kWorkersPerNode),
                   static_cast<uint16_t>(worker / kWorkersPerCache)};
    };
    return distance(place(id_), place(other));
  }
  double miss_on(const Line& line) const {
    return distance_to(line.writer()) == Distance::remote ? costs_.remote_miss : costs_.miss;
  }
  void read(Line& line) { now_ += line.is_stale_for(id_) ? miss_on(line) : costs_.hit; }
  void write(Line& line) {
    catch_up();
    now_ = line.write(id_, now_, costs_.hit, miss_on(line));
    catch_up();
  }

  // Lets every worker whose clock is behind ours run first.
  void catch_up() {
    if (world_.turns.empty() || world_.turns.top().first >= now_) return;
    world_.turns.emplace(now_, id_);
    caller_ = std::move(caller_).resume();
  }

  void count_spinning(double ns) { world_.pause.spinning_ms += ns / 1e6; }

  StealQueue queue_;
  World& world_;
  const Costs& costs_;
  unsigned id_;
  double now_ = 0;
  std::vector<uint64_t> stack_;
  Line queue_line_;
  VictimChooser chooser_;
  boost::context::fiber fiber_, caller_;
};

}  // namespace

std::string Costs::describe() const {
  return fmt::format(
      "ns: object {}, byte {}, hit {}, miss {}, remote miss {}, steal {}, spin {}, wake call {}, wake-up {}; "
      "{} workers to a cache, {} to a node",
      object, byte, hit, miss, remote_miss, steal, spin, wake_call, wake_up, kWorkersPerCache,
      kWorkersPerNode);
}

SimulatedPause simulate(const Blueprint& blueprint, const SimulatedPolicy& policy, const Costs& costs) {
  World world{blueprint, policy, costs, std::vector<bool>(blueprint.size()), {}, Line(policy.workers), {}, {},
              {},        {},     {}};
  world.termination.restart();
  for (unsigned id = 0; id < policy.workers; ++id) {
    world.workers.emplace_back(world, id);
    world.turns.emplace(0, id);
  }
  while (!world.turns.empty()) {
    const auto [time, id] = world.turns.top();
    world.turns.pop();
    world.workers[id].resume_at(time);
    world.pause.ms = std::max(world.pause.ms, world.workers[id].now() / 1e6);
  }
  if (!world.sleepers.empty()) throw std::logic_error("a simulated worker was never woken");
  return world.pause;
}

}  // namespace jackdaw::bench
