// Draws charts as SVG, which needs no script and no network.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jackdaw::bench {

struct Point {
  double x, y;
  double low = 0, high = 0;  // the interval of y, if it has one
};

struct Trace {
  std::string name;
  size_t colour;  // the same for one series in every chart
  std::vector<Point> points;
};

enum class Scale {
  linear,       // from zero
  logarithmic,  // leaves out what is not positive
  doubling,     // the same, with ticks at powers of two
  percentile    // x is 1 / (1 - fraction), so each decade adds a nine
};

struct Axis {
  std::string label;
  Scale scale;
};

struct Plot {
  enum class Marks { dots, lines };

  std::string title;
  Axis x, y;
  Marks marks;
  std::vector<Trace> traces;
  std::vector<std::pair<double, double>> bands = {};  // ranges of x to shade
  double x_end = 0;                                   // the x axis reaches at least this far
};

// Horizontal bars. A point's x is its row's index, and its y the bar's length. Where one bar side by side
// would flatten the others, they become dots on a logarithmic scale.
struct Bars {
  enum class Layout { side_by_side, stacked };

  std::string title;
  std::string unit;
  Layout layout;
  std::vector<std::string> rows;
  std::vector<Trace> traces;
};

// Empty if there is nothing to draw. The caption goes below, in small print.
std::string to_svg(Plot plot, const std::string& caption);
std::string to_svg(Bars bars, const std::string& caption);

// For HTML and SVG alike, in text and in quoted attributes.
std::string escape_markup(std::string_view text);

}  // namespace jackdaw::bench
