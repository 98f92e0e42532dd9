/* Makes the mistake that its argument names, so that you can see what stress=1,verify=on says of it.
 *
 *     mistakes stale-store | stale-read | missing-barrier */
#include <string.h>

#include "checked.h"

int main(int argc, char** argv) {
  const char* mistake = argc > 1 ? argv[1] : "";
  jd_heap* heap = checked(jd_heap_create("stress=1,verify=on"));
  jd_type type = jd_define_type(heap, "cell");
  jd_mutator* m = checked(jd_attach(heap));
  jd_value root = jd_ref(checked(jd_allocate(m, type, 1, 0)));
  jd_frame frame;
  jd_push_frame(m, &frame, &root, 1);
  jd_store(m, jd_deref(root), 0, root);

  jd_object* stale = jd_deref(root);
  jd_allocate(m, type, 1, 0); /* moves the first cell */
  if (strcmp(mistake, "stale-store") == 0) jd_store(m, stale, 0, 0);
  if (strcmp(mistake, "stale-read") == 0) printf("%u\n", jd_type_of(jd_deref(jd_slots(stale)[0])));
  if (strcmp(mistake, "missing-barrier") == 0) jd_slots(jd_deref(root))[0] = 0;
  jd_collect(m, JD_MINOR);

  jd_detach(m);
  jd_heap_destroy(heap);
  return 0;
}
