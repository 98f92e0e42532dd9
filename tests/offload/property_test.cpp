// The heap's random mutators and their model, with every full collection on the device. Under `verify=on` the
// CPU also repeats each step, and compares the mirror with the heap.
#include "tests/gc/model/scenario.hpp"
#include "tests/offload/support.hpp"

namespace jackdaw::test {
namespace {

class DeviceProperty : public OnEachDevice {
 protected:
  model::Outcome expect_match(const model::Scenario& scenario, const std::string& more = "") const {
    const OwnedHeap heap(scenario.heap_options() + "," + on(more));
    std::vector<FullPause> pauses;
    note_full_pauses(heap.owned, pauses);
    model::Outcome outcome = model::run_on(heap.owned, scenario);
    EXPECT_EQ(outcome.failure, "");
    EXPECT_GT(outcome.objects_checked, 0U);
    expect_all_on_device(pauses);
    return outcome;
  }

  // The emulator takes milliseconds for a collection, and `stress` asks for hundreds.
  void expect_random_scenarios_to_match(uint64_t first_seed, const std::string& more) const {
    const uint64_t seeds = std::getenv("JACKDAW_TEST_FULL_SIZE") ? 200 : sanitized ? 2 : 10;
    for (uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) {
      model::Scenario scenario = model::random_scenario(seed);
      scenario.steps /= 3;
      expect_match(scenario, more);
    }
  }
};

TEST_P(DeviceProperty, RandomScenariosMatchTheModel) { expect_random_scenarios_to_match(0, "verify=off"); }

TEST_P(DeviceProperty, MarksPlanAndMirrorEqualTheCpus) {
  expect_random_scenarios_to_match(1000, "verify=on");
}

TEST_P(DeviceProperty, EveryTagScheme) {
  for (const model::Tags& tags : {model::low_bit_tags, model::top_byte_tags, model::nan_boxing}) {
    model::Scenario scenario;
    scenario.tags = tags;
    scenario.steps = sanitized ? 1000 : 2500;
    const CountedClock clock;  // what is tenured decides when a key dies, and so which steps follow
    const model::Outcome outcome = expect_match(scenario, "verify=on,nursery=256k,workers=1");
    EXPECT_GT(outcome.ephemerons_cleared, 0U);
    EXPECT_GT(outcome.objects_finalized, 0U);
  }
}

JACKDAW_ON_EACH_DEVICE(DeviceProperty);

}  // namespace
}  // namespace jackdaw::test
