#include "bench/report/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "bench/lab/text.hpp"
#include "bench/report/table.hpp"

namespace jackdaw::bench {
namespace {

// Sizes are in pixels. A chart is narrow enough to be read on a phone.
constexpr double kWidth = 400, kPlotHeight = 170, kPlotLeft = 56, kPlotRight = kWidth - 24;
constexpr double kDigitWidth = 7;
constexpr double kBarHeight = 11, kRowGap = 5, kValueRoom = 54;
constexpr double kMargin = 10, kLineHeight = 14, kCharacterWidth = 6.4;
constexpr size_t kLineLength = 60, kSmallLineLength = 76;  // in characters
constexpr double kWidestLinearRange = 20;                  // the longest bar over the shortest
constexpr double kLongestWhisker = 3;                      // as a factor; it is cut off there

// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                              "#d55e00", "#222222", "#999999", "#882255", "#b8b000"};

const char* colour_of(const Trace& trace) { return kColours[trace.colour % kColours.size()]; }

// The end of a long name tells most, as of a path.
std::string shorten(const std::string& name) {
  if (name.size() <= kLineLength - 4) return name;
  const auto starts_character = [](unsigned char c) { return (c & 0xC0) != 0x80; };
  return "..." +
         std::string(std::find_if(name.end() - (kLineLength - 7), name.end(), starts_character), name.end());
}

// Maps values to pixels, over a range widened to round numbers.
class Ruler {
 public:
  Ruler(Scale scale, const std::vector<Trace>& traces, double Point::* coordinate, double from, double to,
        double reach = 0)
      : scale_(scale), from_(from), to_(to) {
    for (const Trace& trace : traces) {
      for (const Point& point : trace.points) {
        include(point.*coordinate);
        if (coordinate != &Point::y || point.low <= 0) continue;
        include(std::max(point.low, point.y / kLongestWhisker));
        include(std::min(point.high, point.y * kLongestWhisker));
      }
    }
    if (reach > 0 && std::isfinite(reach)) include(reach);
    if (scale == Scale::linear) {
      low_ = 0;
      const double rough = high_ > 0 ? high_ / kMaxTicks : 1;
      const double power = std::pow(10, std::floor(std::log10(rough)));
      step_ = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    } else {
      step_ =
          std::max(1.0, std::ceil((high_ - low_) / (scale == Scale::percentile ? kMaxLongTicks : kMaxTicks)));
      low_ = std::floor(low_ + 1e-9);
    }
    steps_ = std::max(1, static_cast<int>(std::ceil((high_ - low_) / step_ - 1e-9)));
  }

  double pixel(double value) const {
    return pixel_at(std::clamp<double>((transform(value) - low_) / step_, 0, steps_));
  }

  // Calls visit(pixel, label) for each tick.
  template <class Visit>
  void for_each_tick(Visit visit) const {
    for (int tick = 0; tick <= steps_; ++tick) visit(pixel_at(tick), label(low_ + tick * step_));
  }

 private:
  static constexpr int kMaxTicks = 6;
  static constexpr int kMaxLongTicks = 4;  // for labels like 99.9999%

  void include(double value) {
    low_ = std::min(low_, transform(value));
    high_ = std::max(high_, transform(value));
  }
  double transform(double value) const {
    return scale_ == Scale::linear ? value : std::log2(value) / std::log2(base());
  }
  double base() const { return scale_ == Scale::doubling ? 2 : 10; }
  double pixel_at(double steps) const { return from_ + (to_ - from_) * steps / steps_; }
  std::string label(double position) const {
    if (scale_ == Scale::percentile) return fmt::format("{:.12g}%", 100 - std::pow(10, 2 - position));
    return fmt::format("{:.7g}", scale_ == Scale::linear ? position : std::pow(base(), position));
  }

  Scale scale_;
  double from_, to_;
  double low_ = INFINITY, high_ = -INFINITY, step_ = 1;
  int steps_ = 1;
};

// A title and a legend, then whatever is drawn below top().
class Canvas {
 public:
  Canvas(const std::string& title, const std::vector<Trace>& traces) : title_(title) {
    paragraph(top_, title, kLineLength - 6, R"( font-weight="bold")");
    double x = kWidth;
    for (const Trace& trace : traces) {
      const std::string name = shorten(trace.name);
      const double length = 24 + kCharacterWidth * name.size();
      if (x + length > kWidth) {
        x = kMargin;
        top_ += kLineHeight;
      }
      box(x, top_ - 9, 10, 10, colour_of(trace));
      text(x + 14, top_, "start", name);
      x += length;
    }
    top_ += kLineHeight;
  }

  double top() const { return top_; }

  void add(const std::string& element) { body_ += element + '\n'; }

  void text(double x, double y, const char* anchor, const std::string& words,
            const std::string& attributes = "") {
    add(fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor, attributes,
                    escape_markup(words)));
  }

  void box(double x, double y, double width, double height, const char* colour) {
    add(fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)", x, y, width,
                    height, colour));
  }

  void rule(Point from, Point to, const char* colour = "#ddd") {
    add(fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}"/>)", from.x, from.y, to.x, to.y,
                    colour));
  }

  void horizontal_axis(const Ruler& ruler, double bottom, const std::string& label) {
    ruler.for_each_tick([&](double x, const std::string& tick) {
      rule({x, top_}, {x, bottom});
      const double half_width = kDigitWidth * static_cast<double>(tick.size()) / 2;
      text(std::min(x, kWidth - half_width), bottom + kLineHeight, "middle", tick);
    });
    height_ = bottom + 2 * kLineHeight;
    text(kWidth / 2, height_, "middle", label);
  }

  std::string finish(const std::string& caption) {
    paragraph(height_, caption, kSmallLineLength, R"( font-size="9" fill="#666")");
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{4}" role="img" )"
        R"(aria-label="{2}" font-family="sans-serif" font-size="11" fill="#222">)"
        R"(<rect width="{0}" height="{1}" fill="#fff"/>{3}</svg>)"
        "\n",
        kWidth, height_ + kMargin, escape_markup(title_), body_, 1.25 * kWidth);
  }

 private:
  // Below `y`, which it moves down to its last line.
  void paragraph(double& y, const std::string& words, size_t length, const std::string& attributes) {
    std::vector<std::string> lines;
    for (const std::string& word : split(words, ' ')) {
      if (lines.empty() || lines.back().size() + word.size() >= length)
        lines.push_back(word);
      else
        lines.back() += ' ' + word;
    }
    for (const std::string& line : lines) text(kMargin, y += kLineHeight, "start", line, attributes);
  }

  double height_ = 0, top_ = 4;
  std::string title_, body_;
};

// Drops the points that cannot be placed, and the traces that leaves empty.
void keep_drawable(std::vector<Trace>& traces, Scale x, Scale y) {
  const auto fits = [](double value, Scale scale) {
    return std::isfinite(value) && (value > 0 || (value == 0 && scale == Scale::linear));
  };
  for (Trace& trace : traces)
    std::erase_if(trace.points, [&](const Point& point) { return !fits(point.x, x) || !fits(point.y, y); });
  std::erase_if(traces, [](const Trace& trace) { return trace.points.empty(); });
}

// Draws each pixel once, so that a long log makes no larger a page. A dot is a line of no length with round
// ends.
std::string path_of(const Trace& trace, Plot::Marks marks, const Ruler& x, const Ruler& y) {
  const bool dots = marks == Plot::Marks::dots || trace.points.size() == 1;
  std::set<std::pair<long, long>> drawn;
  std::string steps;
  for (const Point& point : trace.points) {
    const double across = x.pixel(point.x);
    const double down = y.pixel(point.y);
    if (!drawn.emplace(std::lround(across), std::lround(down)).second) continue;
    steps +=
        fmt::format("{}{:.1f} {:.1f}{}", dots || steps.empty() ? 'M' : 'L', across, down, dots ? "h0" : "");
  }
  return fmt::format(
      R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round" stroke-linejoin="round" opacity="0.85"><title>{}</title></path>)",
      steps, colour_of(trace), dots ? 4 : 2, escape_markup(trace.name));
}

// Bands that touch on the page are drawn as one.
void shade(Canvas& canvas, const Plot& plot, const Ruler& x) {
  std::vector<bool> covered(static_cast<size_t>(kWidth) + 1);
  for (const auto& [from, to] : plot.bands)
    if (from <= to)
      std::fill(covered.begin() + std::lround(x.pixel(from)), covered.begin() + std::lround(x.pixel(to)) + 1,
                true);
  for (auto end = covered.begin(); end != covered.end();) {
    const auto start = std::find(end, covered.end(), true);
    end = std::find(start, covered.end(), false);
    if (start != end) canvas.box(start - covered.begin(), canvas.top(), end - start, kPlotHeight, "#e6e1f2");
  }
}

bool needs_logarithms(const Bars& bars) {
  double least = INFINITY, most = 0;
  for (const Trace& trace : bars.traces) {
    for (const Point& point : trace.points) {
      if (point.y > 0) least = std::min(least, point.y);
      most = std::max(most, point.y);
    }
  }
  return bars.layout == Bars::Layout::side_by_side && most > kWidestLinearRange * least;
}

}  // namespace

std::string to_svg(Plot plot, const std::string& caption) {
  keep_drawable(plot.traces, plot.x.scale, plot.y.scale);
  if (plot.traces.empty()) return "";
  Canvas canvas(plot.title, plot.traces);
  const double bottom = canvas.top() + kPlotHeight;
  const Ruler x(plot.x.scale, plot.traces, &Point::x, kPlotLeft, kPlotRight, plot.x_end);
  const Ruler y(plot.y.scale, plot.traces, &Point::y, bottom, canvas.top());
  shade(canvas, plot, x);
  canvas.horizontal_axis(x, bottom, plot.x.label);
  y.for_each_tick([&](double height, const std::string& tick) {
    canvas.rule({kPlotLeft, height}, {kPlotRight, height});
    canvas.text(kPlotLeft - 4, height + 4, "end", tick);
  });
  canvas.text(kPlotHeight / 2 - bottom, kMargin + 2, "middle", plot.y.label, " transform=\"rotate(-90)\"");
  for (auto trace = plot.traces.rbegin(); trace != plot.traces.rend(); ++trace) {
    canvas.add(path_of(*trace, plot.marks, x, y));
    for (const Point& point : trace->points)
      if (point.low > 0)
        canvas.rule({x.pixel(point.x), y.pixel(point.low)}, {x.pixel(point.x), y.pixel(point.high)},
                    colour_of(*trace));
  }
  return canvas.finish(caption);
}

std::string to_svg(Bars bars, const std::string& caption) {
  keep_drawable(bars.traces, Scale::linear, Scale::linear);
  if (bars.traces.empty()) return "";
  const bool stacked = bars.layout == Bars::Layout::stacked, as_dots = needs_logarithms(bars);
  const Scale scale = as_dots ? Scale::logarithmic : Scale::linear;
  std::vector<Trace> ends = bars.traces;  // where each bar ends
  std::vector<double> totals(bars.rows.size());
  for (Trace& trace : ends)
    for (Point& point : trace.points)
      if (stacked) point.y = totals[static_cast<size_t>(point.x)] += point.y;
  std::vector<Trace> placeable = ends;
  keep_drawable(placeable, Scale::linear, scale);

  Canvas canvas(bars.title, bars.traces);
  const double left = 2 * kMargin;
  const double row_height = kLineHeight + kBarHeight * (stacked ? 1 : ends.size()) + kRowGap;
  const Ruler x(scale, placeable, &Point::y, left, kWidth - kValueRoom);
  canvas.horizontal_axis(x, canvas.top() + row_height * bars.rows.size(),
                         as_dots ? bars.unit + " (logarithmic scale)" : bars.unit);
  for (size_t row = 0; row < bars.rows.size(); ++row)
    canvas.text(left + 2, canvas.top() + row_height * row + kLineHeight - 3, "start",
                shorten(bars.rows[row]));

  // From the last, so that in a stack each bar covers the start of the longer one after it.
  for (size_t index = ends.size(); index-- > 0;) {
    for (const auto& [row, end, low, high] : ends[index].points) {
      const double y = canvas.top() + row_height * row + kLineHeight + (stacked ? 0 : kBarHeight * index);
      const double middle = y + (kBarHeight - 1) / 2;
      if (as_dots)
        canvas.box(x.pixel(end) - 4, middle - 4, 8, 8, colour_of(ends[index]));
      else
        canvas.box(left, y, x.pixel(end) - left, kBarHeight - 1, colour_of(ends[index]));
      if (low > 0) canvas.rule({x.pixel(low), middle}, {x.pixel(high), middle}, "#222");
      if (!stacked || end == totals[static_cast<size_t>(row)])
        canvas.text(kWidth - 4, y + kBarHeight - 2, "end", format_number(end), R"( font-size="10")");
    }
  }
  return canvas.finish(caption);
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text))
    escaped += contains("&<>\"'", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
  return escaped;
}

}  // namespace jackdaw::bench
