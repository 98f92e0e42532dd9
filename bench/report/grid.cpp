#include "bench/report/grid.hpp"

#include <algorithm>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"

namespace jackdaw::bench {
namespace {

bool belongs(const Series& series, const std::string& family) {
  return (series.is_peer() ? series.family : series.name) == family;
}

std::string describe_conditions(const Result& result, const std::vector<Series>& series) {
  std::vector<std::string> parts;
  if (result.machine.contains("processor")) parts.push_back(result.machine.at("processor"));
  if (result.machine.contains("cores")) parts.push_back("cores: " + result.machine.at("cores"));
  for (const Series& one : series) {
    const bool names_itself =
        !one.version.empty() && std::isalpha(static_cast<unsigned char>(one.version[0]));
    if (!one.version.empty()) add_once(parts, names_itself ? one.version : one.family + ' ' + one.version);
  }
  return join(parts, "; ");
}

}  // namespace

bool Grid::has(const std::string& figure) const { return std::ranges::count(figures, figure) > 0; }

const std::vector<const Run*>& Grid::runs(const std::string& name, const Series& of) const {
  static const std::vector<const Run*> none;
  const auto cell = cells.find({name, of.name});
  return cell == cells.end() ? none : cell->second;
}

std::string Grid::error(const std::string& name, const Series& of) const {
  for (const Run* run : runs(name, of))
    if (!run->error.empty()) return run->error;
  return "";
}

std::vector<Series> Grid::own_series() const {
  std::vector<Series> own = series;
  std::erase_if(own, [](const Series& one) { return one.is_peer(); });
  return own;
}

std::vector<std::string> Grid::peer_families() const {
  std::vector<std::string> families;
  for (const Series& one : series)
    if (one.is_peer()) add_once(families, one.family);
  return families;
}

std::vector<std::string> Grid::rivals(const Series& own) const {
  std::vector<std::string> all = peer_families();
  const std::vector<Series> ours = own_series();
  for (size_t index = 1; ours[0] == own && index < ours.size(); ++index) all.push_back(ours[index].name);
  return all;
}

std::string Grid::label(const std::string& family) const {
  const auto is_member = [&](const Series& one) { return belongs(one, family); };
  return std::ranges::count_if(series, is_member) > 1 ? "best " + family
                                                      : std::ranges::find_if(series, is_member)->name;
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

std::optional<Estimate> Grid::best(const std::string& name, const std::string& family,
                                   const std::string& figure) const {
  const double sign = better_way(figure) == Better::higher ? -1 : 1;
  std::optional<Estimate> found;
  for (const Series& peer : series) {
    const auto theirs = belongs(peer, family) ? median(name, peer, figure) : std::nullopt;
    if (theirs && (!found || sign * theirs->value() < sign * found->value())) found = theirs;
  }
  return found;
}

std::optional<Estimate> Grid::ratio(const std::string& name, const std::string& family, const Series& own,
                                    const std::string& figure) const {
  const auto theirs = best(name, family, figure);
  const auto ours = median(name, own, figure);
  if (!theirs || !ours || theirs->value() <= 0 || ours->value() <= 0) return std::nullopt;
  return better_way(figure) == Better::higher ? *ours / *theirs : *theirs / *ours;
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
    grid.conditions = describe_conditions(result, grid.series);
  }
  return grids;
}

}  // namespace jackdaw::bench
