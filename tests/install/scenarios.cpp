// Runs a few of the model's scenarios on an installed library, for a machine that has no test framework.
#include <cstdio>

#include "tests/gc/model/scenario.hpp"

int main() {
  using namespace jackdaw::model;
  jd_stats all{};
  uint64_t seed = 0;
  for (const Tags tags : {Tags{}, nan_boxing, top_byte_tags, four_bit_tags})
    for (const char* options : {"nursery=64k,wake=all,workers=3", "stress=40,verify=on", "pause-goal=none"}) {
      Scenario scenario{.seed = ++seed, .options = "max-heap=64m", .tags = tags};
      scenario.mutators = 1 + seed / 2 % 2;
      scenario.conservative = seed % 2;
      scenario.layouts = seed > 3;
      scenario.steps = 1500;
      scenario.kept_bytes = 1 << 20;
      scenario.largest_shape = 200;
      const Outcome outcome = run(scenario, options);
      if (!outcome.failure.empty()) {
        std::fprintf(stderr, "%s\n", outcome.failure.c_str());
        return 1;
      }
      all.minor_count += outcome.stats.minor_count;
      all.full_count += outcome.stats.full_count;
    }
  return all.minor_count != 0 && all.full_count != 0 ? 0 : 1;
}
