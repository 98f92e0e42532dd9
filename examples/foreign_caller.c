/* Calls the library as Rust or Zig would, by its symbols and with no header. It is linked statically. */
#include <inttypes.h>
#include <stdio.h>

void* jd_heap_create(const char* options);
uint32_t jd_define_type(void* heap, const char* name);
void* jd_attach(void* heap);
void* jd_allocate(void* mutator, uint32_t type, size_t slots, size_t raw_bytes);
void jd_store(void* mutator, void* object, size_t slot, uint64_t value);
uint64_t jd_load(const void* object, size_t slot);
void jd_detach(void* mutator);
void jd_heap_destroy(void* heap);

int main(void) {
  void* heap = jd_heap_create(NULL);
  void* m = heap ? jd_attach(heap) : NULL;
  void* cell = m ? jd_allocate(m, jd_define_type(heap, "cell"), 1, 0) : NULL;
  if (!cell) return 1;
  jd_store(m, cell, 0, 7);
  printf("%" PRIu64 "\n", jd_load(cell, 0));
  jd_detach(m);
  jd_heap_destroy(heap);
  return 0;
}
