/* Generators that own their value stacks, and a native fiber that owns its frames. */
#include <inttypes.h>
#include <pthread.h>
#include <ucontext.h>

#include "checked.h"

static jd_heap* heap;
static jd_type number_type, generator_type;

static jd_value new_number(jd_mutator* m, long value) {
  jd_object* number = checked(jd_allocate(m, number_type, 0, sizeof value));
  *(long*)jd_raw(number) = value;
  return jd_ref(number);
}
static long number_in(jd_value number) { return *(long*)jd_raw(jd_deref(number)); }

/* ---- A value stack ---- */

/* The raw bytes of a pinned object, so they stay where they are, and need no finalizer. */
typedef struct {
  jd_stack stack;
  jd_value values[2];
} Generator;

enum { SAVED_SLOT };

static jd_object* new_generator(jd_mutator* m) {
  jd_object* owner = checked(jd_allocate_pinned(m, generator_type, 1, sizeof(Generator)));
  Generator* generator = jd_raw(owner);
  generator->stack = (jd_stack){.base = generator->values, .clean = NULL, .top = generator->values};
  jd_add_stack(m, &generator->stack);
  jd_suspend_stack(m, &generator->stack, owner, SAVED_SLOT);
  return owner;
}

/* The caller keeps `owner` in a root. */
static long next_fibonacci(jd_mutator* m, jd_object* owner) {
  Generator* generator = jd_raw(owner);
  jd_value* values = generator->values;
  jd_resume_stack(m, &generator->stack, owner, SAVED_SLOT);
  for (long i = generator->stack.top - values; i < 2; ++i, ++generator->stack.top)
    values[i] = new_number(m, i);
  jd_value sum = new_number(m, number_in(values[0]) + number_in(values[1]));
  values[0] = values[1];
  values[1] = sum;
  jd_suspend_stack(m, &generator->stack, owner, SAVED_SLOT);
  return number_in(sum);
}

static void* advance_elsewhere(void* owner) {
  jd_mutator* m = checked(jd_attach(heap));
  for (int i = 0; i < 8; ++i) next_fibonacci(m, owner);
  jd_detach(m);
  return NULL;
}

static void use_generators(jd_mutator* m) {
  jd_value* kept = checked(jd_handle_new(m, jd_ref(new_generator(m))));
  jd_object* owner = jd_deref(*kept);
  pthread_t thread;
  jd_park(m);
  if (pthread_create(&thread, NULL, advance_elsewhere, owner) == 0) pthread_join(thread, NULL);
  jd_unpark(m);
  jd_collect(m, JD_FULL);
  printf("after 34 comes %ld\n", next_fibonacci(m, owner));

  jd_handle_free(heap, kept);
  jd_collect(m, JD_FULL);
  jd_stats stats;
  jd_heap_stats(heap, &stats, sizeof stats);
  printf("bytes left: %" PRIu64 "\n", stats.live_bytes);
}

/* ---- A chain of frames ---- */

static jd_mutator* fiber_mutator;

static void switch_to(ucontext_t* to, ucontext_t* from) {
  jd_frame* frames = jd_suspend_frames(fiber_mutator, NULL, 0);
  swapcontext(from, to);
  jd_resume_frames(fiber_mutator, frames, NULL, 0);
}

static ucontext_t home, fiber;

static void run_fiber(void) {
  jd_value number = new_number(fiber_mutator, 42);
  jd_frame frame;
  jd_push_frame(fiber_mutator, &frame, &number, 1);
  switch_to(&home, &fiber);
  printf("the fiber kept %ld\n", number_in(number));
  jd_pop_frame(fiber_mutator, &frame);
}

static void use_a_fiber(jd_mutator* m) {
  static char stack[256 << 10];
  fiber_mutator = m;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  fiber.uc_link = &home;
  makecontext(&fiber, run_fiber, 0);
  switch_to(&fiber, &home);
  jd_collect(m, JD_FULL);
  switch_to(&fiber, &home);
}

int main(void) {
  heap = checked(jd_heap_create(NULL));
  number_type = jd_define_type(heap, "number");
  generator_type = jd_define_type(heap, "generator");
  jd_mutator* m = checked(jd_attach(heap));
  use_generators(m);
  use_a_fiber(m);
  jd_detach(m);
  jd_heap_destroy(heap);
  return 0;
}
