/* A server whose sessions hold large, pinned, finalizable and weak objects, and outside memory. Ten times as
 * many requests must leave the resident size within a tenth of where it was. */
#include <jackdaw/jackdaw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { SESSIONS = 4000, REQUESTS = 30000, OUTSIDE_BYTES = 2000 };
enum { BUFFER, PINNED, FILE_OWNER, WEAK_KEY, PARTS };

jd_heap* repeatable_heap(void);

static jd_heap* heap;
static jd_mutator* m;
static jd_type type;
static jd_value roots[2]; /* the table, and the session that is being made */
static jd_global* globals[SESSIONS];
static jd_object* held[16];

static jd_object* checked(jd_object* object) {
  if (!object) {
    puts(jd_last_error());
    exit(1);
  }
  return object;
}

static void fill(size_t part, jd_object* object) {
  memset(jd_raw(checked(object)), 1, jd_raw_size(object));
  jd_store(m, jd_deref(roots[1]), part, jd_ref(object));
}

static void close_dead_files(void) {
  for (jd_object* dead; (dead = jd_next_finalizable(m));) {
    free(*(void**)jd_raw(dead));
    jd_adjust_external(m, -OUTSIDE_BYTES);
  }
}

static void serve(size_t request) {
  const size_t session = request * 2654435761U % SESSIONS;
  roots[1] = jd_ref(checked(jd_allocate(m, type, PARTS, 0)));
  fill(BUFFER, jd_allocate(m, type, 0, session % 4 ? 100 + session : 17000 + 8 * session));
  fill(PINNED, jd_allocate_pinned(m, type, 0, 16 + session % 500));

  jd_object* owner = checked(jd_allocate(m, type, 0, sizeof(void*)));
  fill(FILE_OWNER, owner);
  *(void**)jd_raw(owner) = calloc(1, OUTSIDE_BYTES);
  jd_finalize_later(m, owner);
  jd_adjust_external(m, OUTSIDE_BYTES);

  const jd_value last = jd_load(jd_deref(roots[0]), (session + 1) % SESSIONS);
  const jd_value weak = jd_ref(checked(jd_ephemeron(m, last, roots[1])));
  jd_store(m, jd_deref(roots[1]), WEAK_KEY, weak);
  jd_store(m, jd_deref(roots[0]), session, roots[1]);

  jd_global_free(heap, globals[session]);
  globals[session] = jd_global_new(m, weak);
  if (request % 64 == 0) {
    jd_object** oldest = &held[request / 64 % 16];
    if (*oldest) jd_unpin(m, *oldest);
    jd_pin(m, *oldest = jd_deref(jd_load(jd_deref(roots[1]), BUFFER)));
  }
  close_dead_files();
}

static size_t resident_bytes_after(size_t first, size_t end) {
  for (size_t request = first; request < end; ++request) serve(request);
  for (int rounds = 0; rounds < 4; ++rounds) {
    jd_collect(m, JD_FULL);
    close_dead_files();
  }
  char line[128] = "";
  FILE* file = fopen("/proc/self/statm", "r");
  if (!file || !fgets(line, sizeof line, file)) exit(1);
  fclose(file);
  return strtoul(strchr(line, ' '), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

int main(void) {
  /* Whether a fault gets a huge page, and when small ones are merged into one, is up to the system. */
  prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
  heap = repeatable_heap();
  type = jd_define_type(heap, "part");
  m = jd_attach(heap);
  jd_frame frame;
  jd_push_frame(m, &frame, roots, 2);
  roots[0] = jd_ref(checked(jd_allocate(m, type, SESSIONS, 0)));

  const size_t early = resident_bytes_after(0, REQUESTS),
               late = resident_bytes_after(REQUESTS, 10 * REQUESTS);
  printf("%zu KiB resident, and then %zu\n", early >> 10, late >> 10);
  return late > early + early / 10;
}
