#include "bench/lab/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jackdaw::bench {
namespace {

// The value that Student's t exceeds with this chance, to three decimals as in a table.
double student_t(double degrees, double chance) {
  const boost::math::students_t t(std::floor(std::max(degrees + 1e-9, 1.0)));
  return std::round(quantile(complement(t, chance)) * 1e3) / 1e3;
}

}  // namespace

Estimate Estimate::median(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t count = samples.size();
  Estimate estimate;
  estimate.value_ = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  estimate.least_ = samples.front();
  estimate.greatest_ = samples.back();
  estimate.variance_ = NAN;
  if (count < 2 || samples.front() <= 0) return estimate;

  double mean = 0;
  double squares = 0;
  for (const double sample : samples) mean += std::log(sample) / count;
  for (const double sample : samples) squares += std::pow(std::log(sample) - mean, 2);
  // The median of normal samples varies at most pi / 2 times as much as their mean.
  estimate.variance_ = std::numbers::pi / 2 * squares / (count - 1) / count;
  estimate.uncertainty_ = std::pow(estimate.variance_, 2) / (count - 1);
  estimate.degrees_ = count - 1;
  return estimate;
}

Estimate Estimate::geometric_mean(const std::vector<Estimate>& factors) {
  const auto count = static_cast<double>(factors.size());
  Estimate mean;
  mean.value_ = mean.least_ = mean.greatest_ = 1;
  for (const Estimate& factor : factors) {
    mean.value_ *= std::pow(factor.value_, 1 / count);
    mean.least_ *= std::pow(factor.least_, 1 / count);
    mean.greatest_ *= std::pow(factor.greatest_, 1 / count);
    mean.variance_ += factor.variance_ / std::pow(count, 2);
    mean.uncertainty_ += factor.uncertainty_ / std::pow(count, 4);
    mean.degrees_ += factor.degrees_;
  }
  return mean;
}

Estimate operator/(const Estimate& a, const Estimate& b) {
  Estimate ratio;
  ratio.value_ = a.value_ / b.value_;
  ratio.least_ = a.least_ / b.least_;
  ratio.greatest_ = a.greatest_ / b.greatest_;
  ratio.variance_ = a.variance_ + b.variance_;
  ratio.uncertainty_ = a.uncertainty_ + b.uncertainty_;
  ratio.degrees_ = a.degrees_ + b.degrees_;
  return ratio;
}

bool Estimate::has_interval() const { return std::isfinite(variance_); }

bool Estimate::exceeds_one(double chance) const {
  return std::log(value_) > student_t(degrees_, chance) * std::sqrt(variance_);
}

double Estimate::margin() const {
  if (!has_interval() || !(uncertainty_ > 0)) return 1;
  return std::exp(student_t(variance_ * variance_ / uncertainty_, 0.025) * std::sqrt(variance_));
}

}  // namespace jackdaw::bench
