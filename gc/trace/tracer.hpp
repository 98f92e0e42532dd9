// Runs the drain loop on the workers: when to invite helpers, what to offer them, and when to give up on a
// chain.
//
// The leader starts alone. Between turns a worker invites one more helper for each `steps_per_helper` that it
// has done with tasks to spare, so a small collection or a plain list wakes nobody. A trace that is expected
// to be long invites them all at once. A worker that has long waited on a chain sets its tasks aside; once
// the trace has otherwise ended, chain skipping finds more roots and the trace restarts.
//
// Besides what drain.hpp lists, a Visitor has:
//   kind, phase, activity constants, for chain skipping, the log and the timeline
//   alone()               a copy for when no other worker is tracing
//   survives(value)       as in Trace
//   take_turn(worker)     usually the drain loop
//   before_turn()         answers other workers; false if the trace is abandoned, as abandoned() then is
//   overflow(), recover(stack)  take tasks that a stack has no room for; give some back, and say if any
//   before_resting()
//   do_deferred_work()    says whether there was any
#pragma once

#include <mutex>

#include "gc/trace/chain_skipper.hpp"
#include "gc/trace/drain.hpp"
#include "gc/trace/trace.hpp"

namespace jackdaw {

struct TraceSize {
  size_t collected_bytes;  // of the regions that the trace may visit
  size_t expected_bytes;   // a guess at what it will reach
  bool skips_chains = true;
};

template <class Visitor>
class Tracer final : public PauseTrace {
 public:
  // It borrows `make_visitor`.
  Tracer(Context& context, TraceSize size, FunctionRef<Visitor(unsigned worker)> make_visitor)
      : context_(context),
        scheduler_(context.scheduler),
        leader_(context.workers[0]),
        make_visitor_(make_visitor),
        lone_visitor_(make_visitor_(0).alone()),
        chains_(context.options, context.space, size.collected_bytes / scheduler_.pool.limit()),
        helpers_at_once_(std::clamp<size_t>(size.expected_bytes / tuning::bytes_per_helper, 1, most_workers)),
        waits_to_skip_(size.skips_chains ? chains_.waits_to_skip() : SIZE_MAX) {
    for (TraceWorker& worker : context.workers) worker.stack.overflow = lone_visitor_.overflow();
  }

  bool abandoned() const override { return lone_visitor_.abandoned(); }

  bool survives(jd_value& value) const override { return lone_visitor_.survives(value); }

  void add_roots(Slots roots) override { push_roots(lone_visitor_, leader_.stack, roots); }
  void add_task(Task task) { leader_.stack.push(task); }
  void add_slots(Task first, size_t count) { leader_.stack.push_slots(first, count); }

  void run() override {
    while (leader_.stack.size() != 0 || lone_visitor_.recover(leader_.stack)) {
      turns_between_offers_.store(1, std::memory_order_relaxed);
      scheduler_.run([&](unsigned worker) { work(worker); });
      if (!stuck_.empty()) skip_chains();
    }
    helpers_at_once_ = 1;  // later runs add little
  }

  void run_alone(Watcher watcher) override {
    while (leader_.has_tasks() || lone_visitor_.recover(leader_.stack)) {
      if (!lone_visitor_.before_turn()) return leader_.drop_tasks();
      drain(lone_visitor_, leader_, watcher);
    }
  }

 private:
  // Says whether `take` gave any tasks.
  template <class Take>
  bool push_batch(TaskStack& stack, Take take) {
    return stack.push_batch(std::min(scheduler_.queues.batch_capacity(), TaskStack::least_capacity), take);
  }

  void work(unsigned id) {
    const Visitor visitor = make_visitor_(id);
    const auto deferred_work = [&] { return visitor.do_deferred_work(); };
    TaskStack& stack = context_.workers[id].stack;
    const auto refill = [&](auto take) {
      stack.rewind();
      return push_batch(stack, take);
    };

    for (bool busy = id == 0;
         busy || refill([&](auto into) { return scheduler_.steal(id, into, deferred_work); }); busy = false) {
      context_.timeline.enter(id, Visitor::activity);
      do {
        work_off_tasks(id, visitor);
      } while (refill([&](auto into) { return scheduler_.queues.take_back(id, into); }));
      scheduler_.set_starved(id, false);
      visitor.before_resting();
      scheduler_.rest();
    }
    while (visitor.do_deferred_work()) {
    }
  }

  void work_off_tasks(unsigned id, const Visitor& visitor) {
    TraceWorker& worker = context_.workers[id];
    size_t steps_since_invitation = 0, turns_since_trade = 0, waits = 0;
    for (;;) {
      if (!visitor.before_turn()) return worker.drop_tasks();
      const Turn turn = visitor.take_turn(worker);
      if (!worker.has_tasks()) break;

      const size_t waited = time_waited(turn, worker);
      waits = waited == 0 ? 0 : waits + waited;
      if (waits / wait_units >= waits_to_skip_ && set_aside(worker, visitor)) return;
      ++turns_since_trade;
      // With so few tasks, another worker would wait as long; and this one has time for more.
      const bool starved = turn.waits >= turn.steps && worker.task_count() <= tuning::ring_size;
      scheduler_.set_starved(id, starved);
      if (starved) {
        push_batch(worker.stack, [&](auto into) { return scheduler_.steal_more(id, into); });
        continue;
      }

      steps_since_invitation += turn.steps;
      if (worker.task_count() < 2) continue;
      if (scheduler_.pool.invited() == 0 && helpers_at_once_ > 1) scheduler_.pool.invite(helpers_at_once_);
      if (steps_since_invitation >= tuning::steps_per_helper) {
        scheduler_.pool.invite(1);
        steps_since_invitation = 0;
      }
      if (turns_since_trade >= turns_between_offers_.load(std::memory_order_relaxed) && offer(id, worker))
        turns_since_trade = 0;
    }
    // If either side of a trade runs dry at once, the tasks are too small to share, as along a list of small
    // trees.
    const unsigned turns = turns_between_offers_.load(std::memory_order_relaxed);
    const unsigned wanted =
        std::clamp(turns_since_trade == 0 ? turns * 2 : turns / 2, 1U, tuning::most_turns_between_offers);
    if (wanted != turns) turns_between_offers_.store(wanted, std::memory_order_relaxed);
  }

  // Zero unless the turn was spent on a chain. One in address order does not wait for memory, but leaves
  // others idle.
  size_t time_waited(Turn turn, const TraceWorker& worker) const {
    if (turn.waits >= turn.steps) return turn.waits;
    const bool others_idle = scheduler_.pool.limit() >= tuning::near_chain_workers &&
                             worker.task_count() <= tuning::near_chain_width;
    return others_idle ? turn.steps * wait_units / tuning::near_steps_per_wait : 0;
  }

  // Offers the oldest tasks of the stack. If it has few, the ring may hold the large ones.
  bool offer(unsigned id, TraceWorker& worker) {
    const unsigned wanting = scheduler_.wanting();
    if (wanting == 0 || scheduler_.queues.is_offering(id)) return false;
    TaskStack& stack = worker.stack;
    const size_t share =
        std::clamp<size_t>(wanting, stack.size() / tuning::share_divisor, (stack.size() + 1) / 2);
    stack.bottom += scheduler_.offer(id, {stack.bottom, share});
    if (stack.size() >= tuning::ring_size) return true;
    for (unsigned count = worker.ring.size() / 2; count > 0; --count) {
      const Task oldest = worker.ring.pop().task;
      if (scheduler_.offer(id, {&oldest, 1}) == 0) stack.push(oldest);
    }
    return true;
  }

  // False if there is no memory for that.
  bool set_aside(TraceWorker& worker, const Visitor& visitor) {
    const std::lock_guard guard(stuck_lock_);
    try {
      stuck_.reserve(stuck_.size() + worker.task_count());
      chain_heads_.reserve(stuck_.capacity());
    } catch (const std::bad_alloc&) {
      return false;
    }
    worker.empty_ring();
    for (; worker.stack.size() != 0; ++worker.stack.bottom) {
      const Task task = *worker.stack.bottom;
      stuck_.push_back(task);
      if (task::count(task) == 0) chain_heads_.push_back(visitor.target(task));
    }
    return true;
  }

  void skip_chains() {
    context_.pause.end_phase(Visitor::phase);
    add_roots(chains_.find_roots(context_, Visitor::kind, chain_heads_, *this));
    waits_to_skip_ = chains_.waits_to_skip();
    for (const Task task : stuck_) leader_.stack.push(task);
    stuck_.clear();
    chain_heads_.clear();
    context_.pause.end_phase(PausePhase::chains);
  }

  Context& context_;
  Scheduler& scheduler_;
  TraceWorker& leader_;
  FunctionRef<Visitor(unsigned)> make_visitor_;
  Visitor lone_visitor_;  // for the leader, between runs
  ChainSkipper chains_;
  unsigned helpers_at_once_;
  size_t waits_to_skip_;
  std::mutex stuck_lock_;
  std::vector<Task> stuck_;
  std::vector<size_t> chain_heads_;
  alignas(cache_line) std::atomic<unsigned> turns_between_offers_{1};
};

}  // namespace jackdaw
