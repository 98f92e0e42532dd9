/* Interns strings in a weak array, sets up a runtime with no roots, and fills a slot without a lock. */
#include <string.h>

#include "checked.h"

enum { CAPACITY = 64, EMPTY = 0, CLEARED = 1 };
enum { TABLE, NIL_NAME, LATE_NAME, RUNTIME_SLOTS };

static jd_mutator* m;
static jd_type string_type;
static jd_global* runtime;

static jd_object* table(void) { return jd_deref(jd_load(jd_deref(jd_global_get(runtime)), TABLE)); }

/* A dead entry is passed over in a search, and may be used again. */
static jd_value intern(const char* name) {
  size_t hash = 0, vacant = CAPACITY;
  for (const char* c = name; *c; ++c) hash = hash * 31 + (unsigned char)*c;
  for (size_t probe = 0; probe < CAPACITY; ++probe) {
    size_t index = (hash + probe) % CAPACITY;
    jd_value entry = jd_weak_get(m, table(), index);
    if (entry > CLEARED && strcmp(jd_raw(jd_deref(entry)), name) == 0) return entry;
    if (entry <= CLEARED && vacant == CAPACITY) vacant = index;
    if (entry == EMPTY) break;
  }
  if (vacant == CAPACITY) abort(); /* a real table would grow */
  jd_object* string = checked(jd_allocate(m, string_type, 0, strlen(name) + 1));
  memcpy(jd_raw(string), name, jd_raw_size(string));
  jd_weak_set(m, table(), vacant, jd_ref(string));
  return jd_ref(string);
}

static void start(jd_type runtime_type) {
  jd_disable_collection(m);
  jd_object* fields = checked(jd_allocate(m, runtime_type, RUNTIME_SLOTS, 0));
  runtime = checked(jd_global_new(m, jd_ref(fields)));
  jd_store(m, fields, TABLE, jd_ref(checked(jd_weak_array(m, CAPACITY, CLEARED))));
  jd_store(m, fields, NIL_NAME, intern("nil"));
  jd_enable_collection(m);
}

/* Of all who set it, on any thread, the first wins. */
static jd_value set_once(jd_object* object, size_t slot, jd_value value) {
  jd_value before = 0;
  return jd_compare_and_swap(m, object, slot, &before, value) ? value : before;
}

int main(void) {
  jd_heap* heap = checked(jd_heap_create(NULL));
  string_type = jd_define_type(heap, "string");
  m = checked(jd_attach(heap));
  start(jd_define_type(heap, "runtime"));

  const char* names[] = {"first", "second", "nil"};
  for (size_t i = 0; i < 3; ++i) {
    jd_value name = intern(names[i]);
    set_once(jd_deref(jd_global_get(runtime)), LATE_NAME, name);
  }
  jd_collect(m, JD_FULL);
  for (size_t index = 0; index < jd_weak_length(m, table()); ++index) {
    jd_value entry = jd_weak_get(m, table(), index);
    if (entry > CLEARED) puts(jd_raw(jd_deref(entry)));
  }

  jd_detach(m);
  jd_heap_destroy(heap);
  return 0;
}
