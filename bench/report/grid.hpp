// Arranges a result's runs by group, case and series, each in the order of first appearance.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bench/lab/result.hpp"
#include "bench/lab/statistics.hpp"

namespace jackdaw::bench {

// One group. It points into the result.
struct Grid {
  std::string group;
  std::string conditions;  // the machine and the versions, in a line
  std::vector<std::string> cases;
  std::vector<Series> series;
  std::vector<std::string> figures;
  std::map<std::pair<std::string, std::string>, std::vector<const Run*>> cells;

  bool has(const std::string& figure) const;
  const std::vector<const Run*>& runs(const std::string& name, const Series& of) const;

  // Why the series failed on this case, if it did.
  std::string error(const std::string& name, const Series& of) const;

  std::vector<Series> own_series() const;
  std::vector<std::string> peer_families() const;

  // What a series of Jackdaw's has ratios to: the families of peers, and for the first, Jackdaw's other
  // series. Each of those counts as a family of one, under its own name.
  std::vector<std::string> rivals(const Series& own) const;

  // As in "best HotSpot"; for a family of one, that series' name.
  std::string label(const std::string& family) const;

  // Empty if the series lacks the figure, or failed in any repeat.
  std::optional<Estimate> median(const std::string& name, const Series& of, const std::string& figure) const;

  // The best median among the family's series.
  std::optional<Estimate> best(const std::string& name, const std::string& family,
                               const std::string& figure) const;

  // How many times better the median of `own` is than that.
  std::optional<Estimate> ratio(const std::string& name, const std::string& family, const Series& own,
                                const std::string& figure) const;
};

std::vector<Grid> arrange(const Result& result);

}  // namespace jackdaw::bench
