#include "bench/pauses/empty.hpp"

#include <jackdaw/heap.hpp>

#include <array>
#include <deque>
#include <vector>

#include "bench/lab/statistics.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kPauses = 200;

enum class Root { none, coroutine, global, handle, stack };

struct IdleRoots {
  const char* name;
  Root root;
  double per_node;
};

constexpr std::array kCases{
    IdleRoots{"minor/empty", Root::none, 0}, IdleRoots{"minor/idle-coroutines", Root::coroutine, 0.25},
    IdleRoots{"minor/idle-globals", Root::global, 1.25}, IdleRoots{"minor/idle-handles", Root::handle, 0.075},
    IdleRoots{"minor/idle-stacks", Root::stack, 0.075}};

struct Stack {
  jd_value slot = 0;
  jd_stack stack{&slot, &slot, &slot + 1};
};

void add_root(Root root, jd_mutator* m, jd_value value, std::deque<Stack>& stacks) {
  if (root == Root::global || root == Root::handle) {
    if (root == Root::global ? !jd_global_new(m, value) : !jd_handle_new(m, value)) throw OutOfMemory();
    return;
  }
  stacks.emplace_back().slot = value;
  jd_add_stack(m, &stacks.back().stack);
  if (root == Root::coroutine) jd_suspend_stack(m, &stacks.back().stack, nullptr, 0);
}

// The nursery fills with garbage before each pause, which leaves the caches as a program would.
Run time_empty_pauses(const std::string& options, Root root, size_t roots) {
  std::deque<Stack> stacks;
  Heap heap(options);
  const jd_type pair = heap.define_type("pair");
  Mutator mutator(heap);
  for (size_t i = 0; i < roots; ++i) add_root(root, mutator.get(), mutator.allocate(pair, 2).value(), stacks);
  if (roots != 0) mutator.collect();
  const uint64_t copied_bytes = heap.stats().work.copied_bytes;
  std::vector<double> pauses;
  const auto record = [](const jd_pause* pause, void* list) {
    if (pause->cycle_phase == std::string_view("idle") && !pause->cycle)  // a snapshot reads all roots
      static_cast<std::vector<double>*>(list)->push_back(pause->pause_ms);
  };
  jd_on_pause(heap.get(), record, &pauses);
  while (pauses.size() < kPauses)
    if (!jd_allocate(mutator.get(), pair, 2, 0)) throw OutOfMemory();
  if (heap.stats().work.copied_bytes != copied_bytes) throw std::runtime_error("something survived");

  Run run;
  run.flags = jd_heap_options(heap.get());
  run.figures = {{"pause_ms", Estimate::median(pauses).value()}};
  return run;
}

}  // namespace

void measure_empty_pauses(const Settings& settings, size_t nodes, Result& result) {
  for (const IdleRoots& idle : kCases) {
    if (!settings.wants_case(idle.name)) continue;
    const auto roots = static_cast<size_t>(idle.per_node * static_cast<double>(nodes));
    std::vector<Contender> contenders;
    for (const std::string& gc : settings.gc) {
      const std::string options = join_options("workers=" + std::to_string(settings.workers), gc);
      contenders.push_back({own_series(gc), [=] { return time_empty_pauses(options, idle.root, roots); }});
    }
    interleave(result, "Nothing young alive", idle.name, contenders, settings.repeat);
  }
}

}  // namespace jackdaw::bench
