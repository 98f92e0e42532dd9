// The fixture that runs a test on each back end, and seeded inputs.
#pragma once

#include <gtest/gtest.h>

#include <jackdaw/gpu/simt/buffer.hpp>

#include <optional>
#include <random>

namespace jackdaw::gpu {

using Words = std::vector<uint32_t>;

// Nothing, one, and each side of a warp, a block and a block's tile.
inline constexpr std::array<size_t, 13> edge_sizes = {0,   1,   2,    31,   32,   33,  255,
                                                      256, 257, 1023, 1025, 2048, 2049};

// Skips the CUDA case if there is no device, unless JACKDAW_REQUIRE_GPU is set. The inputs and the emulator's
// schedule follow --gtest_random_seed, so `--gtest_random_seed=N` tries others.
class OnEachBackend : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  void TearDown() override;

  Context& context() { return *context_; }
  ContextOptions fresh_options() { return {.backend = GetParam(), .seed = random_()}; }
  // The device can take sizes that fill it.
  size_t scaled(size_t emulated, size_t on_device) const {
    return GetParam() == Backend::cuda ? on_device : emulated;
  }

  Buffer<uint32_t> upload(const Words& words) { return {context(), words}; }
  // Waits, and returns the error while clearing it.
  Error outcome() { return context().recover().error; }

  uint32_t random_below(uint64_t bound) { return random_() % bound; }
  Words random_words(size_t count, uint64_t bound);
  Words permutation(size_t count);

 private:
  std::mt19937_64 random_;
  std::optional<Context> context_;
};

std::string backend_name(const testing::TestParamInfo<Backend>& info);

#define JACKDAW_ON_EACH_BACKEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Backend::emulated, Backend::cuda), backend_name)

// GoogleTest finds this by name.
void PrintTo(Backend backend, std::ostream* out);

}  // namespace jackdaw::gpu
