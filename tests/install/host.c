/* A host, in C or C++, checks that using a heap leaves its allocator and its signals as they were. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <jackdaw/jit.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static int failures;

static void check(bool holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "the host's %s has changed\n", what);
  ++failures;
}

static void check_provider(const char* symbol, const char* library) {
  Dl_info found;
  void* address = dlsym(RTLD_DEFAULT, symbol);
  check(!address || (dladdr(address, &found) && strstr(found.dli_fname, library)), symbol);
}

int main(void) {
  static struct sigaction actions[NSIG];
  sigset_t blocked, blocked_after;
  for (int number = 1; number < NSIG; ++number) sigaction(number, NULL, &actions[number]);
  sigprocmask(SIG_BLOCK, NULL, &blocked);

  jd_heap* heap = jd_heap_create("workers=4,wake=all");
  jd_mutator* m = jd_attach(heap);
  for (int i = 0; i < 1000000; ++i) jd_allocate(m, JD_FIRST_TYPE, 2, 0);
  jd_collect(m, JD_FULL);

  check_provider("malloc", "/libc.so");
  check_provider("free", "/libc.so");
  check_provider("_Znwm", "/libstdc++.so"); /* operator new, if the host has one */
  sigprocmask(SIG_BLOCK, NULL, &blocked_after);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0) continue;
    check(action.sa_handler == actions[number].sa_handler, "signal handler");
    check(sigismember(&blocked, number) == sigismember(&blocked_after, number), "signal mask");
  }
  jd_heap_destroy(heap);
  return failures;
}
