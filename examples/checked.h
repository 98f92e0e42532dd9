/* What the examples do when a call fails. */
#ifndef EXAMPLES_CHECKED_H
#define EXAMPLES_CHECKED_H

#include <jackdaw/jackdaw.h>
#include <stdio.h>
#include <stdlib.h>

static inline void* checked(void* result) {
  if (result) return result;
  fprintf(stderr, "%s\n", jd_last_error());
  exit(1);
}

#endif
