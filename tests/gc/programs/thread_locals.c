/* A host with more thread-local data than the collector's threads have stack. They must start all the same.
 */
#include <jackdaw/jackdaw.h>
#include <stdio.h>

static _Thread_local volatile char scratch[600 << 10];

static void note_workers(const jd_pause* pause, void* workers) { *(uint64_t*)workers = pause->workers; }

int main(void) {
  scratch[0] = 1;
  jd_heap* heap = jd_heap_create("max-heap=64m,wake=all,workers=3");
  jd_mutator* m = jd_attach(heap);
  uint64_t workers = 0;
  jd_on_pause(heap, note_workers, &workers);

  jd_value list = 0;
  jd_frame frame;
  jd_push_frame(m, &frame, &list, 1);
  for (int i = 0; i < 100000; ++i) {
    jd_object* cell = jd_allocate(m, JD_FIRST_TYPE, 1, 0);
    jd_store(m, cell, 0, list);
    list = jd_ref(cell);
  }
  jd_collect(m, JD_FULL);
  jd_heap_destroy(heap);
  printf("%d workers\n", (int)workers);
  return workers != 3;
}
