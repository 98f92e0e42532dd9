#include "bench/workloads/memory/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "bench/workloads/programs/runner.hpp"

namespace jackdaw::bench {
namespace {

thread_local bool registered_here;

// A pause runs from the stop request to the release, as for the others. So it leaves out the clearing of
// marks before it and the lazy sweep after it, which count in the total time.
void on_event(GC_EventType event) {
  static int64_t requested;
  static int64_t stopped;
  if (event == GC_EVENT_PRE_STOP_WORLD) requested = now_ns();
  if (event == GC_EVENT_POST_STOP_WORLD) stopped = now_ns();
  if (event == GC_EVENT_POST_START_WORLD) report_pause(now_ns() - requested, stopped - requested, 0, "full");
}

// The collector has no option for huge pages or for touching its heap, so one object borrows the whole of it.
void warm_heap(size_t bytes) {
  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  void* all = GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(bytes);
  madvise(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(all) / page * page), bytes, MADV_HUGEPAGE);
  std::memset(all, 0, bytes);
  GC_FREE(all);
}

}  // namespace

std::string start_memory(size_t heap_mib, int workers, const std::string& /*options*/) {
  const size_t bytes = heap_mib << 20;
  GC_set_markers_count(workers);
  GC_set_all_interior_pointers(0);  // otherwise a byte of padding would make a 16-byte node take 32
  GC_INIT();
  GC_allow_register_threads();  // starts the markers
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_set_oom_fn([](size_t) -> void* { memory_exhausted(); });
  const size_t growth = bytes - GC_get_heap_size();
  GC_expand_hp(growth);
  warm_heap(growth);
  GC_set_max_heap_size(GC_get_heap_size());
  GC_set_max_retries(1);  // collect before giving up
  GC_set_on_collection_event(on_event);
  const unsigned version = GC_get_version();
  return "bdwgc " + std::to_string(version >> 16) + "." + std::to_string(version >> 8 & 0xff) + "." +
         std::to_string(version & 0xff) + ", heap " + std::to_string(GC_get_heap_size() >> 20) + " MiB, " +
         std::to_string(GC_get_parallel() + 1) + " markers, huge pages, no interior pointers";
}

mutator* attach_thread() {
  GC_stack_base base{};
  GC_get_stack_base(&base);
  registered_here = GC_register_my_thread(&base) == GC_SUCCESS;
  return nullptr;
}

void detach_thread(mutator* /*m*/) {
  if (registered_here) GC_unregister_my_thread();
}

void collect_everything(mutator* /*m*/) { GC_gcollect(); }

}  // namespace jackdaw::bench
