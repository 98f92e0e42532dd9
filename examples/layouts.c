/* A runtime's own representation: four tag bits, closures that start with code, and aligned buffers. */
#include <inttypes.h>

#include "checked.h"

enum { TAG_BITS = 4, FIXNUM_TAG = 0, CLOSURE_TAG = 1, BUFFER_TAG = 9 };
#define HEAP_OPTIONS "align=16,ref-mask=15,ref-tag=1+9"

static jd_value fixnum(uint64_t value) { return value << TAG_BITS | FIXNUM_TAG; }
static jd_object* untag(jd_value value) { return jd_deref(value >> TAG_BITS << TAG_BITS); }

typedef struct Closure {
  uint64_t header;
  jd_value (*code)(const struct Closure*); /* raw slot 0 */
  uint64_t calls;                          /* raw slot 1 */
  jd_value captured[];                     /* slots from 2 on */
} Closure;

static jd_value add_captured(const Closure* closure) {
  const uint8_t* bytes = jd_raw(untag(closure->captured[1]));
  return closure->captured[0] + fixnum(bytes[0]);
}

int main(void) {
  jd_heap* heap = checked(jd_heap_create(HEAP_OPTIONS));
  jd_type closure_type = jd_define_layout(heap, "closure", 2);
  jd_type buffer_type = jd_define_type(heap, "buffer");
  jd_mutator* m = checked(jd_attach(heap));
  jd_value root = 0;
  jd_frame frame;
  jd_push_frame(m, &frame, &root, 1);

  jd_object* page = checked(jd_allocate_aligned(m, buffer_type, 1, 4096, 4096));
  *(uint8_t*)jd_raw(page) = 2;
  root = jd_ref(page) | BUFFER_TAG;

  Closure* closure = checked(jd_allocate(m, closure_type, 4, 0));
  closure->code = add_captured;
  closure->captured[0] = fixnum(40);
  closure->captured[1] = root;
  root = (uintptr_t)closure | CLOSURE_TAG;

  jd_collect(m, JD_FULL);
  closure = (Closure*)untag(root);
  ++closure->calls; /* a raw slot has no barrier */
  printf("%" PRIu64 ", at offset %zu of a page\n", closure->code(closure) >> TAG_BITS,
         (size_t)((uintptr_t)jd_raw(page) % 4096));

  jd_detach(m);
  jd_heap_destroy(heap);
  return 0;
}
