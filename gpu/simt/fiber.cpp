// Fiber stacks and switches. It uses Boost's bare fcontext calls because the classes above them unwind a
// stack by throwing, and in 1.74 hide the switch from AddressSanitizer.
#include "gpu/simt/fiber.hpp"

#include <sys/mman.h>

#include <boost/context/detail/fcontext.hpp>

#if defined(__SANITIZE_ADDRESS__)
#define JACKDAW_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define JACKDAW_ASAN 1
#endif
#endif

#ifdef JACKDAW_ASAN
#include <sanitizer/asan_interface.h>
#define JACKDAW_IF_ASAN(call) call
#else
#define JACKDAW_IF_ASAN(call)
#endif

namespace jackdaw::gpu::emulator {
namespace {

using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::transfer_t;

constexpr size_t guard_bytes = 64 * 1024;   // a whole page, whatever the page size
constexpr size_t stack_bytes = 128 * 1024;  // kernels need little; a sanitizer's report needs more
constexpr size_t cache_line = 64;
constexpr size_t stagger_lines = 32;  // half a page, so that a kernel's frames mostly stay on one

}  // namespace

std::unique_ptr<Fiber> Fiber::create(void (*body)(), size_t number) {
  auto fiber = std::make_unique<Fiber>();
  void* mapping = mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  fiber->mapping_ = mapping;
  if (mprotect(mapping, guard_bytes, PROT_NONE) != 0) return nullptr;

  char* stack = static_cast<char*>(mapping) + guard_bytes;
  fiber->body_ = body;
  fiber->stack_ = stack;
  fiber->stack_bytes_ = stack_bytes;
  const size_t usable = stack_bytes - number % stagger_lines * cache_line;
  fiber->context_ = make_fcontext(stack + usable, usable, [](transfer_t transfer) {
    Fiber& from = *static_cast<Fiber*>(transfer.data);
    Fiber& self = *from.next_;
    self.started_ = true;
    self.arrive(transfer.fctx, from);
    self.body_();
  });
  return fiber;
}

Fiber::~Fiber() {
  if (mapping_ == nullptr) return;
#ifdef JACKDAW_ASAN
  // The sanitizer frees a fiber's shadow frames only when that fiber says that it is leaving for good.
  if (started_) {
    dying_ = true;
    Fiber().switch_to(*this);
  }
  __asan_unpoison_memory_region(stack_, stack_bytes_);
#endif
  munmap(mapping_, guard_bytes + stack_bytes);
}

void Fiber::switch_to(Fiber& next) {
  next_ = &next;
  JACKDAW_IF_ASAN(
      __sanitizer_start_switch_fiber(dying_ ? nullptr : &sanitizer_frames_, next.stack_, next.stack_bytes_));
  const transfer_t transfer = jump_fcontext(next.context_, this);
  arrive(transfer.fctx, *static_cast<Fiber*>(transfer.data));
}

void Fiber::arrive(void* from_context, Fiber& from) {
  from.context_ = from_context;
  JACKDAW_IF_ASAN(__sanitizer_finish_switch_fiber(sanitizer_frames_, &from.stack_, &from.stack_bytes_));
  if (dying_) switch_to(from);
}

}  // namespace jackdaw::gpu::emulator
