/* Compiled code keeps references and integers in the same frames, and a map for each call says which is
 * which. It publishes no roots: the heap asks for them in each pause. */
#include <inttypes.h>

#include "checked.h"

enum { WORDS = 2 };

typedef struct Activation {
  struct Activation* caller;
  unsigned map; /* a bit for each word that holds a reference */
  jd_value words[WORDS];
} Activation;

typedef struct {
  jd_mutator* m;
  jd_type box_type;
  Activation* newest;
} Thread;

static void list_roots(jd_root_list* list, void* thread) {
  for (Activation* frame = ((Thread*)thread)->newest; frame; frame = frame->caller)
    for (unsigned i = 0; i < WORDS; ++i)
      if (frame->map >> i & 1) jd_list_roots(list, &frame->words[i], 1);
}

static uint64_t sum_of_boxes(Thread* thread, uint64_t count) {
  if (count == 0) {
    jd_collect(thread->m, JD_FULL);
    return 0;
  }
  Activation frame = {.caller = thread->newest, .map = 0, .words = {count}};
  thread->newest = &frame;
  jd_object* box = checked(jd_allocate(thread->m, thread->box_type, 0, sizeof count));
  *(uint64_t*)jd_raw(box) = count;
  frame.words[1] = jd_ref(box);
  frame.map = 1 << 1;
  uint64_t rest = sum_of_boxes(thread, frame.words[0] - 1);
  thread->newest = frame.caller;
  return rest + *(uint64_t*)jd_raw(jd_deref(frame.words[1]));
}

int main(void) {
  jd_heap* heap = checked(jd_heap_create(NULL));
  Thread thread = {.m = checked(jd_attach(heap)), .box_type = jd_define_type(heap, "box")};
  jd_on_roots(thread.m, list_roots, &thread);
  printf("%" PRIu64 "\n", sum_of_boxes(&thread, 100));
  jd_detach(thread.m);
  jd_heap_destroy(heap);
  return 0;
}
