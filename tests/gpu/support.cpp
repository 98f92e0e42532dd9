// The shared fixture of the GPU tests.
#include "tests/gpu/support.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace jackdaw::gpu {

void OnEachBackend::SetUp() {
  random_.seed(GTEST_FLAG_GET(random_seed));
  const Status& status = context_.emplace(fresh_options()).status();
  if (status.error == Error::no_device && std::getenv("JACKDAW_REQUIRE_GPU") == nullptr) {
    const std::string reason = status.message;
    context_.reset();
    GTEST_SKIP() << reason;
  }
  ASSERT_TRUE(status.ok()) << status.message;
}

void OnEachBackend::TearDown() {
  if (!context_) return;
  EXPECT_EQ(context().wait().message, "");
  EXPECT_EQ(context().memory_in_use(), 0U);
}

Words OnEachBackend::random_words(size_t count, uint64_t bound) {
  Words words(count);
  std::ranges::generate(words, [&] { return random_below(bound); });
  return words;
}

Words OnEachBackend::permutation(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  std::ranges::shuffle(words, random_);
  return words;
}

void PrintTo(Backend backend, std::ostream* out) { *out << (backend == Backend::cuda ? "cuda" : "emulated"); }

std::string backend_name(const testing::TestParamInfo<Backend>& info) {
  return testing::PrintToString(info.param);
}

}  // namespace jackdaw::gpu
