#include "bench/pauses/empty.hpp"

#include <jackdaw/heap.hpp>

#include <vector>

#include "bench/lab/statistics.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kPauses = 200;

// The nursery fills with garbage before each pause, which leaves the caches as a program would.
Run time_empty_pauses(const std::string& options) {
  Heap heap(options);
  const jd_type pair = heap.define_type("pair");
  const Mutator mutator(heap);
  std::vector<double> pauses;
  const auto record = [](const jd_pause* pause, void* list) {
    static_cast<std::vector<double>*>(list)->push_back(pause->pause_ms);
  };
  jd_on_pause(heap.get(), record, &pauses);
  while (pauses.size() < kPauses)
    if (!jd_allocate(mutator.get(), pair, 2, 0)) throw OutOfMemory();
  if (heap.stats().live_bytes != 0) throw std::runtime_error("something survived");

  Run run;
  run.flags = jd_heap_options(heap.get());
  run.figures = {{"pause_ms", Estimate::median(pauses).value()}};
  return run;
}

}  // namespace

void measure_empty_pauses(const Settings& settings, Result& result) {
  const std::string name = "minor/empty";
  if (!settings.wants_case(name)) return;
  std::vector<Contender> contenders;
  for (const std::string& gc : settings.gc) {
    const std::string options = join_options("workers=" + std::to_string(settings.workers), gc);
    contenders.push_back({own_series(gc), [=] { return time_empty_pauses(options); }});
  }
  interleave(result, "Nothing alive", name, contenders, settings.repeat);
}

}  // namespace jackdaw::bench
