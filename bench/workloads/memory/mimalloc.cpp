#include "bench/workloads/memory/memory.h"

namespace jackdaw::bench {

std::string start_memory(size_t /*heap_mib*/, int /*workers*/, const std::string& /*options*/) {
  mi_option_enable(mi_option_large_os_pages);
  return "mimalloc " + std::to_string(mi_version()) + ", large_os_pages, no heap limit";
}

mutator* attach_thread() { return nullptr; }
void detach_thread(mutator* /*m*/) {}
void collect_everything(mutator* /*m*/) {}

}  // namespace jackdaw::bench
