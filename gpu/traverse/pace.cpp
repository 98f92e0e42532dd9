// Extrapolates the frontier's growth.
#include <jackdaw/gpu/traverse/internal/pace.hpp>

#include <algorithm>
#include <cmath>

namespace jackdaw::gpu::internal {
namespace {

// A frontier may grow by this factor, or to this size, before the choice is worth making again.
constexpr double tolerated_growth = 16, narrow_frontier = 4096;
// The first levels say little: a search often starts at a leaf, a few steps from a hub.
constexpr uint64_t levels_to_trust = 4;
// A trend is followed for at most this many times the levels seen so far.
constexpr double furthest_extrapolation = 3;

// The mean degree at the end of a random edge, which is how a frontier grows in a random graph.
double expected_growth(const GraphShape& shape) {
  if (shape.edges == 0 || shape.vertices == 0) return 0;
  const double mean = static_cast<double>(shape.edges) / shape.vertices;
  return mean + shape.degree_deviation * shape.degree_deviation / mean;
}

}  // namespace

void Pace::record(uint32_t levels, uint64_t before, uint64_t after) {
  levels_ += levels;
  log_growth_ = after > before ? std::log(static_cast<double>(after) / before) / levels : 0;
}

uint32_t Pace::horizon(const GraphShape& shape, uint64_t frontier) const {
  const double room = std::log(std::max(tolerated_growth, narrow_frontier / std::max<uint64_t>(frontier, 1)));
  double levels = room / std::log(std::max(expected_growth(shape), 2.0));
  if (levels_ >= levels_to_trust) {
    levels = furthest_extrapolation * levels_;
    if (levels * log_growth_ > room) levels = room / log_growth_;
  }
  return static_cast<uint32_t>(std::clamp<double>(levels, 1, UINT32_MAX));
}

}  // namespace jackdaw::gpu::internal
