// `report BASE NEW --fail-above PERCENT`: decides whether a change made Jackdaw's figures worse.
#pragma once

#include <string>
#include <vector>

#include "bench/lab/result.hpp"
#include "bench/report/table.hpp"

namespace jackdaw::bench {

struct Verdict {
  Table figures;
  std::vector<std::string> faults;  // none if the change passes
  std::vector<std::string> warnings;
};

inline const char* headline(const Verdict& verdict) {
  return verdict.faults.empty() ? "NEW passes." : "NEW fails:";
}

// Judges these figures, or else the usual ones, in each case of each of Jackdaw's series, and their geometric
// means over each group. Peers are not judged.
Verdict judge(const Result& base, const Result& changed, double percent,
              const std::vector<std::string>& figures);

}  // namespace jackdaw::bench
