// Creating the heap with the VM's tags and types.
#include "vm/runtime/runtime.hpp"

#include <stdexcept>

#include "vm/runtime/exact.hpp"
#include "vm/runtime/port.hpp"

namespace jackdaw::vm {

bool sets_option(std::string_view options, std::string_view name) {
  std::string names = std::string(",").append(options);
  std::erase_if(names, [](char c) { return std::isspace(static_cast<unsigned char>(c)); });
  return names.find(std::string(",").append(name) + "=") != std::string::npos;
}

Runtime::Runtime(const std::string& heap_options) {
  for (const std::string_view name : kLayoutOptionNames) {
    if (sets_option(heap_options, name))
      throw std::invalid_argument("the heap option " + std::string(name) + " is set by the VM");
  }
  install_gmp_allocator();
  heap = jd_heap_create((heap_options + (heap_options.empty() ? "" : ",") + kTagOptions).c_str());
  if (!heap) throw std::invalid_argument(jd_last_error());
#define X(type, name) jd_define_type(heap, name);
  JACKDAW_TYPES(X)
#undef X
}

Runtime::~Runtime() { jd_heap_destroy(heap); }

void Runtime::make_roots(jd_mutator* mutator) {
  for (Value*& root : roots) {
    root = jd_handle_new(mutator, kNil);
    if (!root) throw std::bad_alloc();
  }
}

void Runtime::allow_frames(size_t registers) {
  if (registers <= largest_frame) return;
  largest_frame = registers;
  const std::lock_guard lock(threads_mutex);
  for (const auto& [id, thread] : threads) {
    if (thread) thread->request(Thread::kRecheck);
  }
}

void Runtime::finish(int status) {
  const std::lock_guard lock(threads_mutex);
  if (!finished) exit_status = status;
  finished = true;
  threads_changed.notify_all();
}

}  // namespace jackdaw::vm
