#include "tests/gc/model/scenario.hpp"

#include <memory>
#include <thread>

#include "tests/gc/model/player.hpp"

namespace jackdaw::model {
namespace {

std::string option(const char* name, uint64_t value) {
  return std::string(",") + name + "=" + std::to_string(value);
}

std::string random_policies(Random& random) {
  // Lazy waking never uses more workers than there are CPUs.
  std::string options = random.one_in(3) ? "wake=lazy" : "wake=all";
  options += option("workers", random.one_of({1, 2, 2, 3, 4, 5, 8, 16}));
  for (const char* baseline : {",steal=best-of-2", ",termination=spin", ",chain-skip=off", ",forwarding=cas"})
    if (random.one_in(5)) options += baseline;
  if (random.one_in(3)) options += option("queue-size", random.one_of({1, 2, 3, 16}));
  if (random.one_in(2)) options += option("nursery", random.one_of({32, 100, 256, 1024, 8192}) * KiB);
  options += random.one_of({"", "", ",pause-goal=50us", ",pause-goal=2us", ",pause-goal=none"});
  if (random.one_in(2)) options += ",verify=on";
  return options;
}

Scenario random_runtime(Random& random, uint64_t seed) {
  Scenario scenario;
  scenario.seed = seed;
  scenario.options = random_policies(random);
  scenario.tags =
      random.one_of({Tags{}, Tags{}, low_bit_tags, top_byte_tags, nan_boxing, several_tags, four_bit_tags});
  scenario.mutators = random.one_of({1, 1, 1, 2, 3, 4});
  scenario.conservative = random.one_in(3);
  scenario.layouts = random.one_in(2);
  return scenario;
}

}  // namespace

std::string Scenario::heap_options() const {
  std::string text = options + option("seed", seed) + option("ref-mask", tags.ref_mask) +
                     option("address-mask", tags.address_mask) + option("ref-tag", tags.ref_tag);
  for (uint64_t tag = tags.ref_tag; tag++ != tags.last_tag;) text += "+" + std::to_string(tag);
  return text + (tags.needs_alignment() ? ",align=16" : "") + (conservative ? ",stacks=conservative" : "");
}

Scenario random_scenario(uint64_t seed) {
  Random random(~seed);
  Scenario scenario = random_runtime(random, seed);
  scenario.steps = 6000 / scenario.mutators;

  switch (random.below(8)) {
    case 0:  // a collection every few allocations
      scenario.options += ",max-heap=64m" + option("stress", random.one_of({1, 7, 50}));
      scenario.steps /= 12;
      scenario.kept_bytes = 256 * KiB;
      scenario.largest_shape = 60;
      break;
    case 1:  // a heap that is too small
      scenario.options += option("max-heap", random.between(2, 6) * MiB);
      scenario.kept_bytes = 4 * MiB / scenario.mutators;
      scenario.largest_shape = 10000;
      scenario.may_run_out = true;
      break;
    case 2:  // a heap with little room to copy into
      scenario.options += ",max-heap=10m";
      scenario.kept_bytes = 3 * MiB / scenario.mutators;
      scenario.largest_shape = 8000 / scenario.mutators;
      scenario.temporary_pins = scenario.mutators == 1;
      break;
    case 3:  // enough objects to share among workers
      scenario.options += ",max-heap=256m";
      scenario.steps /= 2;
      scenario.largest_shape = 25000;
      break;
    case 4:  // cycles back to back, beside a program that runs for a while between pauses
    case 5:
      scenario.kept_bytes = random.one_of({1, 2, 8}) * MiB / scenario.mutators;
      scenario.options +=
          ",pause-goal=500us" + option("stress", random.one_of({20, 60, 400})) +
          option("max-heap", scenario.kept_bytes * scenario.mutators * random.between(12, 30) / 10 + 2 * MiB);
      scenario.steps /= 2;
      scenario.may_run_out = true;
      break;
    default:
      scenario.options += random.one_in(4) ? ",max-heap=128m,min-heap=8m" : ",max-heap=128m";
  }
  scenario.long_objects = random.one_in(5);
  return scenario;
}

Scenario cycling_scenario(uint64_t seed) {
  Random random(~seed);
  Scenario scenario = random_runtime(random, seed);
  const size_t kept = 6 * MiB;
  scenario.kept_bytes = kept / scenario.mutators;
  scenario.options += ",verify=off,wake=lazy,pause-goal=100us" +
                      option("nursery", random.one_of({32, 64}) * KiB) +
                      option("max-heap", kept * random.between(12, 30) / 10);
  scenario.steps = 30000 / scenario.mutators;
  scenario.largest_shape = 200;
  scenario.long_objects = scenario.eager_cycles = scenario.may_run_out = true;
  scenario.temporary_pins = random.one_in(4);
  return scenario;
}

Outcome run_on(jd_heap* heap, const Scenario& scenario) {
  Table table{.heap = heap,
              .scenario = scenario,
              .types = {},
              .untracked = jd_define_type(heap, "untracked"),
              .board = nullptr,
              .parcels = nullptr};
  for (size_t kind = 0; kind < std::size(table.types); ++kind) {
    const size_t raw_slots = table.raw_slots_of_kind(kind);
    table.types[kind] = raw_slots ? jd_define_layout(heap, "node", raw_slots) : jd_define_type(heap, "node");
  }
  jd_mutator* first = jd_attach(heap);
  const auto shared_array = [&](size_t slots) {
    const jd_object* array = jd_allocate(first, table.untracked, slots, 0);
    return jd_handle_new(first, jd_ref(array) | scenario.tags.ref_tag);
  };
  table.board = shared_array(16 * size_t{scenario.mutators});
  table.parcels = shared_array(8);
  jd_detach(first);

  Outcome outcome;
  const auto play = [&](unsigned index) {
    const std::unique_ptr<jd_mutator, void (*)(jd_mutator*)> mutator(jd_attach(heap), jd_detach);
    Player player(table, mutator.get(), index);
    std::string failure;
    try {
      player.play();
    } catch (const Mismatch& mismatch) {
      failure = "seed " + std::to_string(scenario.seed) + ": " + mismatch.what() + " (mutator " +
                std::to_string(index + 1) + " of " + std::to_string(scenario.mutators) + "; " +
                jd_heap_options(heap) + ")";
    }
    const std::lock_guard guard(table.lock);
    player.add_counts_to(outcome);
    if (outcome.failure.empty()) outcome.failure = failure;
  };
  {
    std::vector<std::jthread> others;
    for (unsigned index = 1; index < scenario.mutators; ++index) others.emplace_back(play, index);
    play(0);
  }
  jd_heap_stats(heap, &outcome.stats, sizeof outcome.stats);
  return outcome;
}

Outcome run(const Scenario& scenario, const std::string& extra_options) {
  const std::string options = scenario.heap_options() + "," + extra_options;
  const std::unique_ptr<jd_heap, void (*)(jd_heap*)> heap(jd_heap_create(options.c_str()), jd_heap_destroy);
  return heap ? run_on(heap.get(), scenario) : Outcome{.failure = jd_last_error()};
}

}  // namespace jackdaw::model
