// The CUDA back end: one stream, and a stream-ordered memory pool that keeps what is freed.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <optional>

#include "gpu/simt/cuda_context.hpp"
#include "gpu/simt/device.hpp"

namespace jackdaw::gpu::internal {
namespace {

constexpr int oldest_major_version = 8;
constexpr uint32_t unasked_shared_bytes = 48 * 1024;

Status check(cudaError_t result, const char* what) {
  if (result == cudaSuccess) return {};
  cudaGetLastError();  // Or CUB would find it there, and blame its own next launch.
  return {result == cudaErrorMemoryAllocation ? Error::out_of_memory : Error::device_failure,
          std::string(what) + ": " + cudaGetErrorString(result)};
}

class CudaDevice final : public Device {
 public:
  CudaDevice(int number, const DeviceInfo& info) : number_(number), info_(info) {}

  ~CudaDevice() override {
    if (pool_ != nullptr) call("destroying the pool", [&] { return cudaMemPoolDestroy(pool_); });
    if (stream_ != nullptr) call("destroying the stream", [&] { return cudaStreamDestroy(stream_); });
  }

  Status open(Tenancy tenancy) {
    if (tenancy == Tenancy::guest) {
      if (Status status = private_context_.emplace().open(number_); !status.ok()) return status;
    }
    return call("opening the device", [&] {
      cudaMemPoolProps properties{};
      properties.allocType = cudaMemAllocationTypePinned;
      properties.location.type = cudaMemLocationTypeDevice;
      properties.location.id = number_;
      uint64_t keep_bytes = UINT64_MAX;
      cudaError_t result = cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking);
      if (result == cudaSuccess) result = cudaMemPoolCreate(&pool_, &properties);
      if (result != cudaSuccess) return result;
      return cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_bytes);
    });
  }

  Status allocate(void*& memory, size_t bytes) override {
    return call("allocating", [&] { return cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_); });
  }
  void release(void* memory, size_t) override {
    call("freeing", [&] { return cudaFreeAsync(memory, stream_); });
  }
  Status trim() override {
    return call("trimming the pool", [&] { return cudaMemPoolTrimTo(pool_, 0); });
  }
  Status free_memory(size_t& bytes) override {
    size_t total = 0;
    return call("asking for free memory", [&] { return cudaMemGetInfo(&bytes, &total); });
  }
  Status allocate_pinned(void*& memory, size_t bytes) override {
    return call("pinning host memory", [&] { return cudaHostAlloc(&memory, bytes, cudaHostAllocMapped); });
  }
  void release_pinned(void* memory) override {
    call("freeing pinned memory", [&] { return cudaFreeHost(memory); });
  }

  Status copy(void* to, const void* from, size_t bytes) override {
    return call("copying", [&] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_); });
  }
  Status fill(void* to, size_t bytes, uint8_t byte) override {
    return call("filling", [&] { return cudaMemsetAsync(to, byte, bytes, stream_); });
  }

  Status load(const void* entry) override {
    cudaFuncAttributes attributes{};
    return call("loading a kernel", [&] { return cudaFuncGetAttributes(&attributes, entry); });
  }

  Status resident_blocks(const Launch& launch, uint32_t& blocks) override {
    int& each = blocks_per_multiprocessor_[{launch.device_entry, launch.shared_bytes}];
    Status status = prepare(launch);
    if (status.ok() && each == 0) {
      status = call("sizing a grid", [&] {
        return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, launch.device_entry, launch.threads,
                                                             launch.shared_bytes);
      });
    }
    blocks = each * info_.multiprocessors;
    return status;
  }

  Status launch(const Launch& launch, uint32_t blocks, Residency residency) override {
    if (Status status = prepare(launch); !status.ok()) return status;
    void* arguments[] = {const_cast<void*>(launch.kernel)};
    const auto start = residency == Residency::whole_grid ? cudaLaunchCooperativeKernel : cudaLaunchKernel;
    return call("launching a kernel", [&] {
      return start(launch.device_entry, dim3(blocks), dim3(launch.threads), arguments, launch.shared_bytes,
                   stream_);
    });
  }
  Status launch_foreign(int (*start)(void*, void*), void* closure) override {
    return call("launching a kernel", [&] { return static_cast<cudaError_t>(start(stream_, closure)); });
  }

  Status wait() override {
    return call("running on the device", [&] { return cudaStreamSynchronize(stream_); });
  }
  Status record_event(void*& event) override {
    return call("recording an event", [&] {
      auto* handle = static_cast<cudaEvent_t>(event);
      if (handle == nullptr) {
        const cudaError_t result = cudaEventCreateWithFlags(&handle, cudaEventDisableTiming);
        if (result != cudaSuccess) return result;
        event = handle;
      }
      return cudaEventRecord(handle, stream_);
    });
  }
  Status wait_for_event(void* event) override {
    return call("copying", [&] { return cudaEventSynchronize(static_cast<cudaEvent_t>(event)); });
  }
  void release_event(void* event) override {
    call("destroying an event", [&] { return cudaEventDestroy(static_cast<cudaEvent_t>(event)); });
  }
  // A failure is left for the wait that follows to report.
  bool busy(void* event) override {
    cudaError_t result = cudaSuccess;
    call("polling", [&] {
      result = event != nullptr ? cudaEventQuery(static_cast<cudaEvent_t>(event)) : cudaStreamQuery(stream_);
      cudaGetLastError();
      return cudaSuccess;
    });
    return result == cudaErrorNotReady;
  }

 private:
  // A kernel gets more than 48 KiB of shared memory only by asking first. The setting belongs to the process,
  // so every context asks for the same: the most.
  Status prepare(const Launch& launch) {
    if (launch.device_entry == nullptr)
      return {Error::bad_argument, "this kernel's file was not compiled by nvcc"};
    if (launch.shared_bytes <= unasked_shared_bytes) return {};
    return call("raising a kernel's shared memory", [&] {
      return cudaFuncSetAttribute(launch.device_entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  info_.shared_bytes);
    });
  }

  // The current device and context belong to the calling thread, whose owner may be using others: put them
  // back.
  template <class Call>
  Status call(const char* what, Call make_call) {
    if (private_context_) {
      const PrivateContext::Visit visit(*private_context_);
      const IgnoreCaptures ignoring;
      return check(visit.entered() ? make_call() : cudaErrorContextIsDestroyed, what);
    }
    const IgnoreCaptures ignoring;
    int previous = number_;
    cudaError_t result = cudaGetDevice(&previous);
    if (result == cudaSuccess && previous != number_) result = cudaSetDevice(number_);
    if (result == cudaSuccess) result = make_call();
    if (previous != number_) cudaSetDevice(previous);
    return check(result, what);
  }

  int number_;
  DeviceInfo info_;
  std::optional<PrivateContext> private_context_;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  std::map<std::pair<const void*, uint32_t>, int> blocks_per_multiprocessor_;
};

// True in a child of the process that first called CUDA.
bool inherited_cuda() {
  static constinit std::atomic<pid_t> first_caller = 0;
  pid_t caller = 0;
  return !first_caller.compare_exchange_strong(caller, getpid()) && caller != getpid();
}

bool admits_one_process(int device) {
  int mode = cudaComputeModeDefault;
  cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device);
  return mode == cudaComputeModeExclusiveProcess;
}

Status unusable(const std::string& reason) { return {Error::no_device, "no usable GPU: " + reason}; }

}  // namespace

Status open_cuda_device(const ContextOptions& options, std::unique_ptr<Device>& device, DeviceInfo& info) {
  if (inherited_cuda()) return {Error::forked, "CUDA cannot be used in a child forked after its first use"};

  int driver_version = 0;
  if (cudaDriverGetVersion(&driver_version) == cudaSuccess && driver_version == 0) {
    return unusable("no NVIDIA driver is installed");
  }
  cudaDeviceProp properties{};
  const std::string number = "device " + std::to_string(options.device);
  if (Status status = check(cudaGetDeviceProperties(&properties, options.device), number.c_str());
      !status.ok()) {
    return unusable(status.message);
  }
  info = {properties.name, static_cast<uint32_t>(properties.multiProcessorCount),
          static_cast<uint32_t>(properties.sharedMemPerBlockOptin), properties.totalGlobalMem};
  if (properties.major < oldest_major_version)
    return unusable(info.name + " is older than compute capability 8.0");
  if (!properties.cooperativeLaunch || !properties.memoryPoolsSupported || !properties.unifiedAddressing) {
    return unusable(info.name + " lacks cooperative launches, memory pools or unified addressing");
  }

  if (options.tenancy == Tenancy::guest && admits_one_process(options.device))
    return unusable(info.name + " admits only one process at a time");

  auto opened = std::make_unique<CudaDevice>(options.device, info);
  if (Status status = opened->open(options.tenancy); !status.ok())
    return status.error == Error::out_of_memory ? status : unusable(status.message);
  device = std::move(opened);
  return {};
}

}  // namespace jackdaw::gpu::internal
