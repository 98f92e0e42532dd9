/* What a JIT needs to emit allocation, the write barrier and the poll itself. All are byte offsets into a
 * jd_mutator, and change only with the library's soname. <jackdaw/internal/layout.h> has the header's fields.
 *
 * Allocate `bytes` (8 * jd_words_for(slots, raw), below JD_LARGE_OBJECT_BYTES):
 *     object = [m + JD_OFFSET_TOP]
 *     if (object + bytes > [m + JD_OFFSET_LIMIT])  object = jd_allocate_slow(m, type, slots, raw)
 *     else  [m + JD_OFFSET_TOP] = object + bytes,  [object] = jd_header_make(type, slots, raw)
 *
 * Store `value` in slot i:
 *     if (!([object] & [m + JD_OFFSET_SKIP_BARRIER]))  jd_store_slow(m, object, i, value)
 *     [object + JD_OFFSET_SLOTS + 8 * i] = value
 * jd_store_slow never collects. jd_store shows a further test that avoids most calls.
 *
 * Poll:
 *     if (32 bits at [m + JD_OFFSET_STOP_REQUESTED])  jd_poll_slow(m)
 *
 * Other threads write the limit and the stop request, so load them afresh each time. */
#ifndef JACKDAW_JIT_H
#define JACKDAW_JIT_H

#include <assert.h>
#include <jackdaw/jackdaw.h>

enum {
  JD_OFFSET_TOP = 0,
  JD_OFFSET_LIMIT = 8,
  JD_OFFSET_STOP_REQUESTED = 16,
  JD_OFFSET_SKIP_BARRIER = 24,
  JD_OFFSET_FRAMES = 32, /* the newest jd_frame */
  JD_OFFSET_SLOTS = 8    /* into an object */
};

static_assert(offsetof(jd_mutator, top) == JD_OFFSET_TOP && offsetof(jd_mutator, limit) == JD_OFFSET_LIMIT &&
                  offsetof(jd_mutator, stop_requested) == JD_OFFSET_STOP_REQUESTED &&
                  offsetof(jd_mutator, skip_barrier) == JD_OFFSET_SKIP_BARRIER &&
                  offsetof(jd_mutator, frames) == JD_OFFSET_FRAMES,
              "the offsets match jd_mutator");

#endif
