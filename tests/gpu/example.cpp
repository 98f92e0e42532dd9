// The example of docs/gpu.md: a kernel of one's own, then a sort. Pass "emulated" to run it without a GPU.
#include <jackdaw/gpu/simt/launch.hpp>
#include <jackdaw/gpu/sort/sort.hpp>

#include <cstdio>

namespace gpu = jackdaw::gpu;

struct LastDigits {
  gpu::Span<uint32_t> numbers;
  JACKDAW_DEVICE void operator()(size_t i) const { numbers[i] %= 10; }
};

int main(int argc, char** argv) {
  const bool emulated = argc > 1 && std::string_view(argv[1]) == "emulated";
  gpu::Context context({.backend = emulated ? gpu::Backend::emulated : gpu::Backend::cuda});

  const gpu::Buffer<uint32_t> numbers(context, std::vector<uint32_t>{17, 42, 105, 9, 31});
  const gpu::Buffer<uint32_t> sorted(context, numbers.size());
  gpu::for_each(context, numbers.size(), LastDigits{numbers});
  gpu::sort_keys(context, numbers, sorted, {.range = 10});

  for (const uint32_t digit : sorted.to_host()) std::printf("%u ", digit);  // 1 2 5 7 9
  std::puts(context.status().message.c_str());
  return context.ok() ? 0 : 1;
}
