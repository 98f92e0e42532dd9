// Takes the place of the CUDA back end and of CUB in a build that has no CUDA compiler.
#include <jackdaw/gpu/sort/sort.hpp>

#include "gpu/simt/device.hpp"

namespace jackdaw::gpu {
namespace {
constexpr const char* reason = "no usable GPU: this build of Jackdaw has no CUDA";
}

Status internal::open_cuda_device(const ContextOptions&, std::unique_ptr<Device>&, DeviceInfo&) {
  return {Error::no_device, reason};
}

void cub_radix_sort(Context& context, Pairs<const uint32_t>, Pairs<uint32_t>, uint32_t) {
  context.fail(Error::no_device, reason);
}

}  // namespace jackdaw::gpu
