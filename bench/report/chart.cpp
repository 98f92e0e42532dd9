#include "bench/report/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "bench/report/table.hpp"

namespace jackdaw::bench {
namespace {

// Sizes are in pixels.
constexpr double kPlotWidth = 560, kPlotHeight = 220, kPlotLeft = 64;
constexpr double kBarsWidth = 720, kBarHeight = 11, kRowGap = 8, kValueRoom = 44;
constexpr double kMargin = 16, kLineHeight = 16, kCharacterWidth = 6.8, kAxisRoom = 42;
constexpr size_t kMaxLabel = 40;  // characters that a row's name is given room for

// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                              "#d55e00", "#222222", "#999999", "#882255", "#b8b000"};

const char* colour_of(const Trace& trace) { return kColours[trace.colour % kColours.size()]; }

// Maps values to pixels, over a range widened to round numbers.
class Ruler {
 public:
  Ruler(Scale scale, const std::vector<Trace>& traces, double Point::* coordinate, double from, double to)
      : scale_(scale), from_(from), to_(to) {
    for (const Trace& trace : traces) {
      for (const Point& point : trace.points) {
        low_ = std::min(low_, transform(point.*coordinate));
        high_ = std::max(high_, transform(point.*coordinate));
      }
    }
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

  double pixel(double value) const { return pixel_at((transform(value) - low_) / step_); }

  // Calls visit(pixel, label) for each tick.
  template <class Visit>
  void for_each_tick(Visit visit) const {
    for (int tick = 0; tick <= steps_; ++tick) visit(pixel_at(tick), label(low_ + tick * step_));
  }

 private:
  static constexpr int kMaxTicks = 8;
  static constexpr int kMaxLongTicks = 5;  // for labels like 99.9999%

  double transform(double value) const {
    return scale_ == Scale::linear ? value : std::log2(value) / std::log2(base());
  }
  double base() const { return scale_ == Scale::doubling ? 2 : 10; }
  double pixel_at(double steps) const { return from_ + (to_ - from_) * steps / steps_; }
  std::string label(double position) const {
    if (scale_ == Scale::percentile) return fmt::format("{:.12g}%", 100 - std::pow(10, 2 - position));
    return fmt::format("{:g}", scale_ == Scale::linear ? position : std::pow(base(), position));
  }

  Scale scale_;
  double from_, to_;
  double low_ = INFINITY, high_ = -INFINITY, step_ = 1;
  int steps_ = 1;
};

// A title and a legend, then whatever is drawn below top().
class Canvas {
 public:
  Canvas(double width, const std::string& title, const std::vector<Trace>& traces)
      : width_(width), title_(title) {
    text(kMargin, top_, "start", title, R"( font-weight="bold")");
    double x = width;
    for (const Trace& trace : traces) {
      const double length = 2 * kMargin + kCharacterWidth * trace.name.size();
      if (x + length > width) {
        x = kMargin;
        top_ += kLineHeight;
      }
      box(x, top_ - 9, 10, 10, trace);
      text(x + 14, top_, "start", trace.name);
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

  void box(double x, double y, double width, double height, const Trace& trace) {
    add(fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)", x, y, width,
                    height, colour_of(trace)));
  }

  void rule(Point from, Point to) {
    add(fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="#ddd"/>)", from.x, from.y, to.x, to.y));
  }

  void horizontal_axis(const Ruler& ruler, double bottom, const std::string& label) {
    ruler.for_each_tick([&](double x, const std::string& tick) {
      rule({x, top_}, {x, bottom});
      text(x, bottom + kLineHeight, "middle", tick);
    });
    text(width_ / 2, bottom + 2 * kLineHeight, "middle", label);
    height_ = bottom + kAxisRoom;
  }

  std::string finish() const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" role="img" )"
        R"(aria-label="{2}" font-family="sans-serif" font-size="11" fill="#222">)"
        R"(<rect width="{0}" height="{1}" fill="#fff"/>{3}</svg>)"
        "\n",
        width_, height_, escape_markup(title_), body_);
  }

 private:
  double width_, height_ = 0, top_ = 20;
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

}  // namespace

std::string to_svg(Plot plot) {
  keep_drawable(plot.traces, plot.x.scale, plot.y.scale);
  if (plot.traces.empty()) return "";
  Canvas canvas(kPlotWidth, plot.title, plot.traces);
  const double right = kPlotWidth - 2 * kMargin;
  const double bottom = canvas.top() + kPlotHeight;
  const Ruler x(plot.x.scale, plot.traces, &Point::x, kPlotLeft, right);
  const Ruler y(plot.y.scale, plot.traces, &Point::y, bottom, canvas.top());
  canvas.horizontal_axis(x, bottom, plot.x.label);
  y.for_each_tick([&](double height, const std::string& tick) {
    canvas.rule({kPlotLeft, height}, {right, height});
    canvas.text(kPlotLeft - 6, height + 4, "end", tick);
  });
  canvas.text(kPlotHeight / 2 - bottom, kMargin, "middle", plot.y.label, " transform=\"rotate(-90)\"");
  for (auto trace = plot.traces.rbegin(); trace != plot.traces.rend(); ++trace)
    canvas.add(path_of(*trace, plot.marks, x, y));
  return canvas.finish();
}

std::string to_svg(Bars bars) {
  keep_drawable(bars.traces, Scale::linear, Scale::linear);
  if (bars.traces.empty()) return "";
  const bool stacked = bars.layout == Bars::Layout::stacked;
  std::vector<Trace> ends = bars.traces;  // where each bar ends
  std::vector<double> totals(bars.rows.size());
  for (Trace& trace : ends)
    for (Point& point : trace.points)
      if (stacked) point.y = totals[static_cast<size_t>(point.x)] += point.y;

  Canvas canvas(kBarsWidth, bars.title, bars.traces);
  const size_t longest = std::ranges::max(bars.rows, {}, &std::string::size).size();
  const double left = 2 * kMargin + kCharacterWidth * std::min(longest, kMaxLabel);
  const double row_height = kBarHeight * (stacked ? 1 : ends.size()) + kRowGap;
  const Ruler x(Scale::linear, ends, &Point::y, left, kBarsWidth - kValueRoom);
  canvas.horizontal_axis(x, canvas.top() + row_height * bars.rows.size(), bars.unit);
  for (size_t row = 0; row < bars.rows.size(); ++row)
    canvas.text(left - 6, canvas.top() + row_height * (row + 0.5) + 4, "end", bars.rows[row]);

  // From the last, so that in a stack each bar covers the start of the longer one after it.
  for (size_t index = ends.size(); index-- > 0;) {
    for (const auto& [row, end] : ends[index].points) {
      const double y = canvas.top() + row_height * row + kRowGap / 2 + (stacked ? 0 : kBarHeight * index);
      canvas.box(left, y, x.pixel(end) - left, kBarHeight - 1, ends[index]);
      if (!stacked || end == totals[static_cast<size_t>(row)])
        canvas.text(x.pixel(end) + 4, y + kBarHeight - 2, "start", format_number(end), R"( font-size="10")");
    }
  }
  return canvas.finish();
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos)
      escaped += fmt::format("&#{};", int{c});
    else
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return escaped;
}

}  // namespace jackdaw::bench
