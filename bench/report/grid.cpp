#include "bench/report/grid.hpp"

#include <algorithm>

#include "bench/lab/text.hpp"

namespace jackdaw::bench {

const std::vector<const Run*>& Grid::runs(const std::string& name, const Series& of) const {
  static const std::vector<const Run*> none;
  const auto cell = cells.find({name, of.name});
  return cell == cells.end() ? none : cell->second;
}

std::optional<Estimate> Grid::median(const std::string& name, const Series& of,
                                     const std::string& figure) const {
  std::vector<double> samples;
  for (const Run* run : runs(name, of)) {
    if (!run->error.empty()) return std::nullopt;
    if (run->figures.contains(figure)) samples.push_back(run->figures.at(figure));
  }
  if (samples.empty()) return std::nullopt;
  return Estimate::median(samples);
}

std::optional<Estimate> Grid::ratio(const std::string& name, const std::string& family, const Series& own,
                                    const std::string& figure) const {
  std::optional<Estimate> best;
  for (const Series& peer : series) {
    const auto theirs = peer.family == family ? median(name, peer, figure) : std::nullopt;
    if (theirs && (!best || theirs->value() < best->value())) best = theirs;
  }
  const auto ours = median(name, own, figure);
  if (!best || !ours || best->value() <= 0 || ours->value() <= 0) return std::nullopt;
  return *best / *ours;
}

std::vector<Grid> arrange(const Result& result) {
  std::vector<Grid> grids;
  for (const Run& run : result.runs) {
    auto grid = std::ranges::find(grids, run.group, &Grid::group);
    if (grid == grids.end()) grid = grids.emplace(grids.end());
    grid->group = run.group;
    add_once(grid->cases, run.name);
    for (const auto& figure : run.figures) add_once(grid->figures, figure.first);
    grid->cells[{run.name, run.series}].push_back(&run);
  }
  for (Grid& grid : grids) {
    for (const Series& series : result.series) {
      const auto ran = [&](const std::string& name) { return !grid.runs(name, series).empty(); };
      if (std::ranges::any_of(grid.cases, ran)) grid.series.push_back(series);
    }
  }
  return grids;
}

}  // namespace jackdaw::bench
