// CUB's radix sort. This is the only file that includes CUB, which is slow to compile.
#include <jackdaw/gpu/simt/buffer.hpp>
#include <jackdaw/gpu/sort/sort.hpp>

#include <cub/device/device_radix_sort.cuh>

namespace jackdaw::gpu {
namespace {

struct Job {
  Pairs<const uint32_t> in;
  Pairs<uint32_t> out;
  int bits;
  void* scratch = nullptr;  // While this is null, CUB only says how much it needs.
  size_t scratch_bytes = 0;
};

int run(void* stream, void* closure) {
  Job& job = *static_cast<Job*>(closure);
  const auto count = static_cast<uint32_t>(job.in.keys.size());
  if (job.in.values.empty()) {
    return cub::DeviceRadixSort::SortKeys(job.scratch, job.scratch_bytes, job.in.keys.data(),
                                          job.out.keys.data(), count, 0, job.bits,
                                          static_cast<cudaStream_t>(stream));
  }
  return cub::DeviceRadixSort::SortPairs(job.scratch, job.scratch_bytes, job.in.keys.data(),
                                         job.out.keys.data(), job.in.values.data(), job.out.values.data(),
                                         count, 0, job.bits, static_cast<cudaStream_t>(stream));
}

// CUB has one kernel for inputs that fit a block, and others for the rest.
void warm_up(Context& context) {
  for (const size_t count : {size_t{1}, size_t{1} << 14}) {
    const auto buffer = Buffer<uint32_t>::zeroed(context, 3 * count);
    const auto part = [&](size_t i) { return buffer.span().subspan(i * count, count); };
    cub_radix_sort(context, {part(0), {}}, {part(1), {}}, 32);
    cub_radix_sort(context, {part(0), part(0)}, {part(1), part(2)}, 32);
  }
}
const internal::KernelRecord record(nullptr, warm_up);

}  // namespace

void cub_radix_sort(Context& context, Pairs<const uint32_t> in, Pairs<uint32_t> out, uint32_t bits) {
  Job job{in, out, static_cast<int>(bits)};
  internal::Access::launch_foreign(context, run, &job);
  const Buffer<std::byte> scratch(context, job.scratch_bytes);
  job.scratch = scratch.span().data();
  internal::Access::launch_foreign(context, run, &job);
}

}  // namespace jackdaw::gpu
