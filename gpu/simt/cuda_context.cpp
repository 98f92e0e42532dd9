#include "gpu/simt/cuda_context.hpp"

#include <cudaTypedefs.h>
#include <dlfcn.h>

namespace jackdaw::gpu::internal {
namespace {

// Found at run time, so that a program also starts where there is no driver.
struct Driver {
  template <class Function>
  Function find(const char* name) {
    void* address = library != nullptr ? dlsym(library, name) : nullptr;
    is_whole &= address != nullptr;
    return reinterpret_cast<Function>(address);
  }

  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  bool is_whole = true;
  PFN_cuInit_v2000 init = find<PFN_cuInit_v2000>("cuInit");
  PFN_cuDeviceGet_v2000 get_device = find<PFN_cuDeviceGet_v2000>("cuDeviceGet");
  PFN_cuCtxCreate_v3020 create = find<PFN_cuCtxCreate_v3020>("cuCtxCreate_v2");
  PFN_cuCtxDestroy_v4000 destroy = find<PFN_cuCtxDestroy_v4000>("cuCtxDestroy_v2");
  PFN_cuCtxPushCurrent_v4000 push = find<PFN_cuCtxPushCurrent_v4000>("cuCtxPushCurrent_v2");
  PFN_cuCtxPopCurrent_v4000 pop = find<PFN_cuCtxPopCurrent_v4000>("cuCtxPopCurrent_v2");
  PFN_cuThreadExchangeStreamCaptureMode_v10010 exchange_capture_mode =
      find<PFN_cuThreadExchangeStreamCaptureMode_v10010>("cuThreadExchangeStreamCaptureMode");
};

const Driver& driver() {
  static const Driver found;
  return found;
}

void pop_context() {
  CUcontext popped = nullptr;
  driver().pop(&popped);
}

}  // namespace

Status PrivateContext::open(int device) {
  if (!driver().is_whole) return {Error::no_device, "libcuda.so.1 is missing or too old"};
  CUdevice handle = 0;
  CUresult result = driver().init(0);
  const IgnoreCaptures ignoring;
  if (result == CUDA_SUCCESS) result = driver().get_device(&handle, device);
  if (result == CUDA_SUCCESS) result = driver().create(&context_, CU_CTX_MAP_HOST, handle);
  if (result == CUDA_SUCCESS) {
    pop_context();  // Creating it made it current.
    return {};
  }
  context_ = nullptr;
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    return {Error::out_of_memory, "no device memory for a CUDA context"};
  return {Error::no_device, "creating a CUDA context: the driver's error " + std::to_string(result)};
}

PrivateContext::~PrivateContext() {
  if (context_ == nullptr) return;
  const IgnoreCaptures ignoring;
  driver().destroy(context_);
}

PrivateContext::Visit::Visit(const PrivateContext& context)
    : entered_(driver().push(context.context_) == CUDA_SUCCESS) {}

PrivateContext::Visit::~Visit() {
  if (entered_) pop_context();
}

IgnoreCaptures::IgnoreCaptures()
    : exchanged_(driver().is_whole && driver().exchange_capture_mode(&mode_) == CUDA_SUCCESS) {}

IgnoreCaptures::~IgnoreCaptures() {
  if (exchanged_) driver().exchange_capture_mode(&mode_);
}

}  // namespace jackdaw::gpu::internal
