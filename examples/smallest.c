/* Builds a list of a million numbers, and adds them up. */
#include <jackdaw/jackdaw.h>
#include <stdio.h>

static int fail(void) {
  fprintf(stderr, "%s\n", jd_last_error());
  return 1;
}

int main(void) {
  jd_heap* heap = jd_heap_create("max-heap=256m");
  if (!heap) return fail();
  jd_type cell_type = jd_define_type(heap, "cell");
  jd_mutator* m = jd_attach(heap);
  if (!m) return fail();

  /* A root: collections keep its object alive, and update it when the object moves. */
  jd_value list = 0;
  jd_frame frame;
  jd_push_frame(m, &frame, &list, 1);

  for (long i = 1; i <= 1000000; ++i) {
    jd_object* cell = jd_allocate(m, cell_type, 1, sizeof i); /* one slot, then raw bytes */
    if (!cell) return fail();
    *(long*)jd_raw(cell) = i;
    jd_store(m, cell, 0, list);
    list = jd_ref(cell);
  }

  long sum = 0;
  for (jd_value at = list; at; at = jd_load(jd_deref(at), 0)) sum += *(long*)jd_raw(jd_deref(at));
  printf("%ld\n", sum);

  jd_pop_frame(m, &frame);
  jd_detach(m);
  jd_heap_destroy(heap);
  return 0;
}
