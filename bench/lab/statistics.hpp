// Medians and ratios of a few repeats, with 95% confidence intervals.
//
// Timings vary by factors, so errors are estimated on logarithms, where a ratio is a difference and a
// geometric mean an average. Intervals use Student's t with Welch's degrees of freedom.
#pragma once

#include <vector>

namespace jackdaw::bench {

class Estimate {
 public:
  static Estimate median(std::vector<double> samples);
  static Estimate geometric_mean(const std::vector<Estimate>& factors);
  friend Estimate operator/(const Estimate& a, const Estimate& b);

  double value() const { return value_; }

  // What the value would be from the least sample of each part, and from the greatest.
  double of_least() const { return least_; }
  double of_greatest() const { return greatest_; }

  // False if any part of the estimate rests on one sample, or on one that is not positive.
  bool has_interval() const;
  double low() const { return value_ / margin(); }
  double high() const { return value_ * margin(); }

  // Whether noise alone would put the value this far above 1 with less than this chance. Samples on both
  // sides of a ratio are taken to vary alike, as those of one program on one machine do.
  bool exceeds_one(double chance) const;

 private:
  double margin() const;

  double value_ = 0, least_ = 0, greatest_ = 0;
  double variance_ = 0;     // of the value's logarithm; NaN where unknown
  double uncertainty_ = 0;  // the sum of variance squared over degrees of freedom, for Welch's formula
  double degrees_ = 0;      // the sum of the degrees of freedom
};

}  // namespace jackdaw::bench
