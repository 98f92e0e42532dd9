// A CUDA context apart from the primary one, which all other users of the runtime in the process share.
//
// cudaDeviceReset and cudaDeviceSynchronize act on the primary context, so they neither free nor wait for
// what is in this one. Destroying it gives back all that it holds on the device. The runtime's calls act on
// whichever context is current, but only the driver can make one.
#pragma once

#include <cuda.h>

#include <jackdaw/gpu/simt/status.hpp>

namespace jackdaw::gpu::internal {

class PrivateContext {
 public:
  PrivateContext() = default;
  PrivateContext(const PrivateContext&) = delete;
  PrivateContext& operator=(const PrivateContext&) = delete;
  ~PrivateContext();

  Status open(int device);

  // Makes an open context current on this thread for a while, and then puts back the thread's own.
  class Visit {
   public:
    explicit Visit(const PrivateContext& context);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();
    bool entered() const { return entered_; }

   private:
    bool entered_;
  };

 private:
  CUcontext context_ = nullptr;
};

// While any thread captures a graph in CUDA's default mode, calls such as allocations fail on every thread,
// and spoil the capture. This exempts the calling thread for a while. That is safe, since our stream is never
// captured and does not synchronize with the default stream.
class IgnoreCaptures {
 public:
  IgnoreCaptures();
  IgnoreCaptures(const IgnoreCaptures&) = delete;
  IgnoreCaptures& operator=(const IgnoreCaptures&) = delete;
  ~IgnoreCaptures();

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool exchanged_;
};

}  // namespace jackdaw::gpu::internal
