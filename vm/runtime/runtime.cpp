// Creating the heap with the VM's tags and types.
#include "vm/runtime/runtime.hpp"

#include <stdexcept>

#include "vm/runtime/port.hpp"

namespace jackdaw::vm {

Runtime::Runtime(const std::string& heap_options) {
  std::string names = "," + heap_options;
  std::erase_if(names, [](char c) { return c == ' ' || c == '\t'; });
  for (const std::string mask : {"ref-mask", "ref-tag", "address-mask"}) {
    if (names.find("," + mask) != std::string::npos)
      throw std::invalid_argument("the heap option " + mask + " is set by the VM");
  }
  heap = jd_heap_create((heap_options + (heap_options.empty() ? "" : ",") + kTagOptions).c_str());
  if (!heap) throw std::invalid_argument(jd_last_error());
#define X(type, name) jd_define_type(heap, name);
  JACKDAW_TYPES(X)
#undef X
}

Runtime::~Runtime() { jd_heap_destroy(heap); }

void Runtime::finish(int status) {
  const std::lock_guard lock(threads_mutex);
  if (!finished) exit_status = status;
  finished = true;
  threads_changed.notify_all();
}

}  // namespace jackdaw::vm
