// The device's thread beside running mutators. These are the tests in which ThreadSanitizer sees the mirror's
// host side at work.
#include <atomic>

#include "gc/heap/heap.hpp"
#include "tests/gc/model/scenario.hpp"
#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

// Counts the cycles that the device has marked. It waits for the device before a snapshot, and in the given
// pause of marking, so that a slow emulator decides nothing.
class Escort {
 public:
  Escort(jd_heap* heap, size_t patience) : heap_(heap), patience_(patience) {
    jd_on_pause(
        heap, [](const jd_pause* pause, void* self) { static_cast<Escort*>(self)->after(*pause); }, this);
  }

  std::atomic<size_t> device_cycles{0};

 private:
  // `stress` would put runs of full collections between cycles, and the emulator is slow at those.
  void pass_over_full_collections() const {
    for (Stress next = heap_->stress; next.choose(false) == Stress::Old::full;) heap_->stress = next;
  }

  void after(const jd_pause& pause) {
    if (pause.cycle && std::string_view(pause.cycle->marker) != "cpu") ++device_cycles;
    if (!heap_->cycle.is_running()) pass_over_full_collections();
    marking_pauses_ = heap_->cycle.phase() == CyclePhase::marking ? marking_pauses_ + 1 : 0;
    if (heap_->cycle.phase() == CyclePhase::preparing || marking_pauses_ == patience_)
      heap_->offload.settle();
  }

  jd_heap* heap_;
  size_t patience_, marking_pauses_ = 0;
};

class BesideMutators : public OnEachDevice {
 protected:
  // Returns the cycles that the device marked. With one mutator every run is the same.
  size_t expect_match(const model::Scenario& scenario, const std::string& more) const {
    std::optional<CountedClock> clock;
    if (scenario.mutators == 1) clock.emplace();
    const OwnedHeap heap(scenario.heap_options() + "," + on(more) + (clock ? ",workers=1" : ""));
    if (clock) heap.owned->offload.hold_thread();
    Escort escort(heap.owned, clock ? 1 : 3);
    const model::Outcome outcome = model::run_on(heap.owned, scenario);
    EXPECT_EQ(outcome.failure, "");
    EXPECT_GT(outcome.objects_checked, 0U);
    return escort.device_cycles;
  }
};

TEST_P(BesideMutators, CyclingScenariosMatchTheModel) {
  const uint64_t seeds = std::getenv("JACKDAW_TEST_FULL_SIZE") ? 60 : sanitized ? 2 : 4;
  size_t repeatable_cycles = 0;
  for (uint64_t seed = 1; seed <= seeds; ++seed) {
    model::Scenario scenario = model::cycling_scenario(seed);
    scenario.mutators = seed % 2 ? 1 : 3;
    scenario.kept_bytes = MiB / scenario.mutators;
    scenario.steps = (sanitized ? 600 : 1200) / scenario.mutators;
    const size_t cycles = expect_match(scenario, seed % 3 ? "verify=on" : "verify=off");
    if (scenario.mutators == 1) repeatable_cycles += cycles;
  }
  RecordProperty("repeatable_cycles", static_cast<int>(repeatable_cycles));
  EXPECT_GT(repeatable_cycles, 0U);
}

// Each thread keeps moving numbers between the slots of a shared table, through new cells and ephemerons,
// until the device has marked enough cycles. `stress` brings tenures, evacuation and a few full collections
// among them.
TEST_P(BesideMutators, ThreadsKeepWhatTheyMove) {
  const std::string trials = GetParam() == Device::cuda ? "" : "gpu=auto-emulated,gpu-threshold=16k,";
  for (const std::string& options : {std::string("verify=on,"), trials}) {
    TestHeap heap(on(options + "workers=3,stress=300"));
    // The system decides how many stores a cycle sees, and watching them must never make the device rest.
    heap.heap->offload.assume({.cpu_ms = 1e6, .device_ms = 1, .between_pauses_ms = 1000});
    constexpr size_t threads = 3, each = 700, most_cycles = 5000;
    Escort escort(heap.heap, 3);
    heap.make_array(0, threads * each, [&](size_t i) { return heap.make_number(i); });
    const jd_value* table = jd_handle_new(heap.m, heap.roots[0]);
    const auto is_enough = [&] {
      const jd_stats stats = heap.stats();
      return escort.device_cycles >= (sanitized ? 2 : 5) && stats.tenures != 0 &&
             stats.work.evacuated_bytes != 0;
    };
    const auto is_over = [&] { return is_enough() || heap.stats().cycles >= most_cycles; };

    heap.on_threads(threads, [&](Attached& own, unsigned index) {
      own.roots[0] = *table;
      for (size_t turn = 0; turn % 64 != 0 || !is_over(); ++turn) {
        const size_t from = index * each + mix(turn) % each, to = index * each + mix(~turn) % each;
        own.roots[1] = jd_ref(own.make_number(number_in(own.at(0, from))));
        if (options == trials) own.roots[3] = jd_load(own.at(0), to);  // or every trial would end in doubt
        own.roots[2] = jd_ref(jd_ephemeron(own.m, own.roots[0], jd_load(own.at(0), to)));
        own.store(0, to, own.at(1));
        own.make(2);
        if (from != to && jd_ephemeron_get(own.at(2), nullptr, &own.roots[1])) own.store(0, from, own.at(1));
      }
    });
    EXPECT_TRUE(is_enough()) << options << " had " << escort.device_cycles << " cycles on the device";
    std::vector<uint64_t> numbers(threads * each);
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = number_in(heap.at(0, i));
    std::ranges::sort(numbers);
    for (size_t i = 0; i < numbers.size(); ++i) ASSERT_EQ(numbers[i], i);
    heap.verify("after the threads");
  }
}

JACKDAW_ON_EACH_DEVICE(BesideMutators);

}  // namespace
}  // namespace jackdaw::test
