/* With stacks=conservative, C locals need no frames, even on the native stack of a fiber. */
#include <string.h>
#include <ucontext.h>

#include "checked.h"

static jd_mutator* m;
static jd_type string_type;

/* Only a pointer into the middle of the string is left. */
static const char* last_word(const char* text) {
  jd_object* string = checked(jd_allocate(m, string_type, 0, strlen(text) + 1));
  return strrchr(memcpy(jd_raw(string), text, jd_raw_size(string)), ' ') + 1;
}

static void show(const char* word) {
  jd_object* string = jd_object_at(m, word);
  printf("%s: %s\n", word, (const char*)jd_raw(string));
}

static ucontext_t home, fiber;
static char fiber_stack[256 << 10];

static void run_fiber(void) {
  const char* word = last_word("on a fiber");
  jd_switch_native_stack(m, NULL, 0);
  swapcontext(&fiber, &home);
  show(word);
  jd_switch_native_stack(m, NULL, 0); /* returning is a switch too */
}

static void resume_fiber(void) {
  if (!jd_switch_native_stack(m, fiber_stack, sizeof fiber_stack)) checked(NULL);
  swapcontext(&home, &fiber);
}

int main(void) {
  jd_heap* heap = checked(jd_heap_create("stacks=conservative"));
  string_type = jd_define_type(heap, "string");
  m = checked(jd_attach(heap));

  const char* word = last_word("in a local");
  jd_collect(m, JD_FULL);
  show(word);

  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
  fiber.uc_link = &home;
  makecontext(&fiber, run_fiber, 0);
  resume_fiber();
  jd_collect(m, JD_FULL);
  resume_fiber();
  jd_forget_native_stack(m, fiber_stack);

  jd_detach(m);
  jd_heap_destroy(heap);
  return 0;
}
