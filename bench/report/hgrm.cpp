#include "bench/report/hgrm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "bench/lab/figures.hpp"
#include "bench/lab/text.hpp"
#include "bench/report/grid.hpp"

namespace jackdaw::bench {
namespace {

constexpr size_t kLongestStem = 160;

std::string file_stem(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return !std::isalnum(c) && c != '.'; }, '-');
  return join(split(text.substr(0, kLongestStem), '-'), "-");
}

}  // namespace

std::string to_hgrm(const Histogram& histogram) {
  const uint64_t total = count_of(histogram);
  std::string text =
      fmt::format("{:>12} {:>14} {:>10} {:>14}\n\n", "Value", "Percentile", "TotalCount", "1/(1-Percentile)");
  const auto add_line = [&](double value, double fraction, uint64_t seen) {
    text += fmt::format("{:12.6f} {:.12f} {:10}", value, fraction, seen);
    text += seen < total ? fmt::format(" {:14.2f}\n", 1 / (1 - fraction)) : "\n";
  };
  if (histogram.size() > 1) add_line(histogram.begin()->first, 0, histogram.begin()->second);
  uint64_t seen = 0;
  double mean = 0, variance = 0;
  for (const auto& [bound, count] : histogram) {
    seen += count;
    add_line(bound, static_cast<double>(seen) / total, seen);
    mean += bound * count / total;
  }
  for (const auto& [bound, count] : histogram) variance += std::pow(bound - mean, 2) * count / total;
  return text + fmt::format(
                    "#[Mean    = {:12.6f}, StdDeviation   = {:12.6f}]\n"
                    "#[Max     = {:12.6f}, Total count    = {:12}]\n",
                    mean, std::sqrt(variance), histogram.rbegin()->first, total);
}

void write_hgrm_files(const std::vector<Result>& results, const std::string& folder) {
  std::filesystem::create_directories(folder);
  std::map<std::string, int> uses;
  for (const Result& result : results) {
    for (const Grid& grid : arrange(result)) {
      for (const auto& [cell, runs] : grid.cells) {
        const Histogram latencies = pool_latencies(runs);
        const Histogram pooled = latencies.empty() ? pool_pauses(runs) : latencies;
        if (count_of(pooled) == 0) continue;
        std::string stem =
            file_stem((latencies.empty() ? "pauses " : "latency ") + cell.first + ' ' + cell.second);
        if (const int use = ++uses[stem]; use > 1) stem += fmt::format("_{}", use);
        write_file(std::filesystem::path(folder) / (stem + ".hgrm"), to_hgrm(pooled));
      }
    }
  }
  if (uses.empty()) throw std::runtime_error("--hgrm has no latencies or pauses to write");
}

}  // namespace jackdaw::bench
