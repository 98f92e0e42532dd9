// Says why a run's pauses and stalls were as long as they were, and what would help.
#pragma once

#include <string>
#include <vector>

#include "bench/report/grid.hpp"
#include "bench/report/table.hpp"

namespace jackdaw::bench {

struct Explanation {
  const Run* run;  // of several repeats, the one with the worst pause
  std::string title;
  std::vector<std::string> sentences;
  Table worst, kinds;
};

// One for each of Jackdaw's series, or each log, that has pauses in this case.
std::vector<Explanation> explain(const Grid& grid, const std::string& name);

// Whether the group is of the user's own programs, whose reports open with their explanations.
bool is_explained_first(const Grid& grid);

}  // namespace jackdaw::bench
