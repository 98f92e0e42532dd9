#include "gc/offload/phase.hpp"

#ifdef JACKDAW_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) void()
#define nvtxRangePop() void()
#endif

namespace jackdaw {

Phase::Phase(PauseRecord& pause, const char* name) : pause_(pause), name_(name) { nvtxRangePushA(name); }

Phase::~Phase() {
  nvtxRangePop();
  pause_.end_phase(name_);
}

}  // namespace jackdaw
