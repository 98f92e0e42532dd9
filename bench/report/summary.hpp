// Turns samples into tables of medians and ratios.
#pragma once

#include <string>
#include <vector>

#include "bench/report/grid.hpp"
#include "bench/report/table.hpp"

namespace jackdaw::bench {

// Those of the wanted figures that the group has; "all" stands for all. With none wanted, the usual ones, or
// all in a group that has none of those.
std::vector<std::string> chosen_figures(const Grid& grid, const std::vector<std::string>& wanted);

// A row for each figure and ratio, with the geometric mean over the cases, and the wins and losses.
Table tabulate_ratios(const Grid& grid, const std::vector<std::string>& wanted);

// Where there are no ratios: the same for the usual figures themselves.
Table tabulate_means(const Grid& grid);

// One figure of one group: a row for each case, a column for each series, and one for each ratio.
Table tabulate(const Grid& grid, const std::string& figure);

// For a group of servers: a row for each case and series, with all that a request sees.
Table tabulate_servers(const Grid& grid);

// As in "2.50 (2.31-2.70)".
std::string format_with_interval(const Estimate& estimate);

// Empty if they were not measured.
std::string describe_hiccups(const Result& result);

// Each failed run, as a sentence.
std::vector<std::string> list_failures(const Result& result);

}  // namespace jackdaw::bench
