// Runs seeded random mutators on a heap, each beside a plain model of its objects, and compares the two.
//
// It uses the public API alone, and no test framework, so that the property tests and the soak share it.
#pragma once

#include <jackdaw/jackdaw.h>

#include <cstdint>
#include <string>

namespace jackdaw::model {

struct Tags {
  uint64_t ref_mask = 7, ref_tag = 0, address_mask = ~uint64_t{0};
  uint64_t last_tag = ref_tag;  // every tag from `ref_tag` to this one is a reference's

  bool is_reference(uint64_t word) const {
    return (word & ref_mask) >= ref_tag && (word & ref_mask) <= last_tag;
  }
  bool needs_alignment() const { return ref_mask & 8; }
};

inline constexpr Tags low_bit_tags{1, 1, ~uint64_t{7}};
inline constexpr Tags top_byte_tags{7, 2, 0x00fffffffffffff8};
inline constexpr Tags several_tags{7, 1, ~uint64_t{7}, 5}, four_bit_tags{15, 6, ~uint64_t{15}, 9};
inline constexpr Tags nan_boxing{0xfffc000000000000, 0xfffc000000000000, 0x0000ffffffffffff};

struct Scenario {
  uint64_t seed = 1;
  std::string options = "max-heap=256m";  // all but the tags and the seed
  Tags tags;
  unsigned mutators = 1;
  bool conservative = false;  // some roots are only addresses within objects, on the native stack
  bool layouts = false;       // two of the three types start with raw slots

  // Each of these is for one mutator.
  size_t steps = 5000;
  size_t kept_bytes = 4 << 20;  // beyond this it drops roots
  size_t largest_shape = 2000;  // objects in a list, tree, array or graph that one step builds
  bool temporary_pins = true;   // each may hold a whole region
  bool long_objects = false;    // most objects have kilobytes, and little is garbage at once
  bool may_run_out = false;     // if not, running out of memory is a failure
  bool eager_cycles = false;    // it asks for one every few dozen steps
  bool forks = false;           // the child collects and checks its copy
  void (*before_step)() = nullptr;

  std::string heap_options() const;
};

struct Outcome {
  std::string failure;  // empty if the heap matched the model; otherwise it names the seed and the options
  jd_stats stats{};
  uint64_t objects_checked = 0;
  uint64_t ephemerons_cleared = 0;
  uint64_t objects_finalized = 0;
  uint64_t times_out_of_memory = 0;
};

// Draws the policies, the tags, the heap's size and the number of threads from the seed.
Scenario random_scenario(uint64_t seed);

// Small cycles, back to back, in a heap of 1.2 to 3 times what the mutators keep.
Scenario cycling_scenario(uint64_t seed);

// `extra_options`, such as "gpu=emulated", win over the scenario's. With one mutator the model also says
// exactly what a full collection must keep, clear and queue.
Outcome run(const Scenario& scenario, const std::string& extra_options = "");

// The same on a heap that was made with heap_options(), and to which the caller is not attached.
Outcome run_on(jd_heap* heap, const Scenario& scenario);

}  // namespace jackdaw::model
