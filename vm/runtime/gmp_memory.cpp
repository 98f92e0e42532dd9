// GMP's memory. Each thread lists the blocks that it holds, so that a refusal can free them all and throw.
#include "vm/runtime/exact.hpp"

namespace jackdaw::vm {
namespace {

struct alignas(16) Header {
  Header *newer, *older;
  size_t bytes;
};

thread_local Header* newest = nullptr;

void unlist(const Header* header) {
  (header->newer ? header->newer->older : newest) = header->older;
  if (header->older) header->older->newer = header->newer;
}

void release(void* block, size_t) {
  Header* header = static_cast<Header*>(block) - 1;
  unlist(header);
  free_block(header, header->bytes);
}

void* resize(void* block, size_t, size_t bytes) {
  Header* header = block ? static_cast<Header*>(block) - 1 : nullptr;
  try {
    header = static_cast<Header*>(resize_block(header, header ? header->bytes : 0, sizeof(Header) + bytes));
  } catch (const std::bad_alloc&) {
    while (newest) release(newest + 1, 0);
    ++gmp_failures;
    throw;
  }
  if (block) unlist(header);
  *header = {nullptr, newest, sizeof(Header) + bytes};
  if (newest) newest->newer = header;
  newest = header;
  return header + 1;
}

}  // namespace

void install_gmp_allocator() {
  mp_set_memory_functions([](size_t bytes) { return resize(nullptr, 0, bytes); }, resize, release);
}

}  // namespace jackdaw::vm
