// The C API for heaps, their types and their statistics.
#include <algorithm>
#include <cstring>

#include "gc/api/entry.hpp"
#include "gc/heap/fork.hpp"

using namespace jackdaw;

jd_heap* jd_heap_create(const char* options) noexcept {
  return or_zero([&] {
    auto heap = jd_heap::create(options);
    watch_forks(*heap);
    return heap.release();
  });
}

void jd_heap_destroy(jd_heap* heap) noexcept {
  if (!heap) return;
  if (heap->store_audit) heap->store_audit->check(heap->types);  // no pause is left to do it
  stop_watching_forks(*heap);
  delete heap;
}

const char* jd_heap_options(const jd_heap* heap) noexcept { return heap->options_text.c_str(); }

const char* jd_options_help() noexcept {
  return or_zero([] {
    static const std::string help = Options::help();
    return help.c_str();
  });
}

const char* jd_version() noexcept { return JACKDAW_VERSION; }

jd_type jd_define_type(jd_heap* heap, const char* name) noexcept {
  return or_zero([&] { return or_too_many(heap->types.define(name ? name : "")); });
}

jd_type jd_define_layout(jd_heap* heap, const char* name, size_t raw_slots) noexcept {
  return or_zero([&] {
    if (raw_slots > Layouts::most_raw_slots)
      throw Error("a type can have at most " + std::to_string(Layouts::most_raw_slots) + " raw slots");
    return or_too_many(
        heap->types.define_layout(name ? name : "", raw_slots, heap->space.reservation.layouts));
  });
}

const char* jd_type_name(jd_heap* heap, jd_type type) noexcept { return heap->types.name(type); }

void jd_heap_stats(jd_heap* heap, jd_stats* stats, size_t size) noexcept {
  const jd_stats all = heap->stats();
  std::memset(stats, 0, size);
  std::memcpy(stats, &all, std::min(size, sizeof all));
}

void jd_on_pause(jd_heap* heap, jd_pause_callback callback, void* context) noexcept {
  const HeapLock lock(*heap);
  heap->callback = callback;
  heap->callback_context = context;
}
