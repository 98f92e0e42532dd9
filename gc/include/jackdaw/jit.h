/* What a JIT needs to emit allocation, the write barrier and the poll itself. The offsets are in bytes, and
 * change only with the library's soname. <jackdaw/internal/layout.h> has the header's fields.
 *
 * Below, `m` is the jd_mutator, [a] is the 64 bits at address a, and [a]32 and [a]8 are narrower. Arithmetic
 * is unsigned. Each access is one instruction, and needs no ordering unless it says so.
 *
 * Allocate `bytes` (8 * jd_words_for(slots, raw), below JD_LARGE_OBJECT_BYTES):
 *     object = [m + JD_OFFSET_TOP]
 *     if (object + bytes > [m + JD_OFFSET_LIMIT])  object = jd_allocate_slow(m, type, slots, raw)
 *     else  [m + JD_OFFSET_TOP] = object + bytes,  [object] = jd_header_make(type, slots, raw)
 * jd_allocate_slow collects, and gives NULL when out of memory. With `align=16`, always call it for `bytes`
 * that are no multiple of 16.
 *
 * Store `value`, a reference or an immediate, in slot i:
 *     slot = object + JD_OFFSET_SLOTS + 8 * i
 *     if (!([object] & [m + JD_OFFSET_SKIP_BARRIER]))  jd_store_slow(m, object, i, value)
 *     [slot] = value, with release ordering: `stlr` on AArch64, a plain `mov` on x86-64
 * The release lets a thread that loads the reference find its object filled in. jd_store_slow never collects,
 * and does not store. Call it BEFORE the store, since it may read the value that the slot loses, and make the
 * store before any other call into the library. Immediates need the barrier as much as references do.
 *
 * This optional filter avoids most calls. It takes the place of the call above:
 *     if ([m + JD_OFFSET_WATCH_STORES]32)  goto call
 *     word = rotate_right((value & [m + JD_OFFSET_DECODER_MASK]) - [m + JD_OFFSET_DECODER_ORIGIN], 3)
 *     if (word >= [m + JD_OFFSET_DECODER_WORDS])  goto store
 *     if (![[m + JD_OFFSET_MAY_BE_YOUNG] + (word >> JD_REGION_WORD_SHIFT)]8)  goto store
 *     if ([[m + JD_OFFSET_REMEMBERED] + slot / 512 * 8] >> (slot / 8 % 64) & 1)  goto store
 *   call:
 *     jd_store_slow(m, object, i, value)
 *   store:
 * For a value known to be an immediate, the first line is the whole filter.
 *
 * Poll:
 *     if ([m + JD_OFFSET_STOP_REQUESTED]32)  jd_poll_slow(m)
 * jd_poll_slow collects.
 *
 * Other threads write the limit and the stop request, so load them afresh each time. Any call that collects,
 * and jd_store_slow, may change the top, `skip_barrier` and `watch_stores`: never compile their values in,
 * and load them and the object's header afresh after such a call. */
#ifndef JACKDAW_JIT_H
#define JACKDAW_JIT_H

#include <assert.h>
#include <jackdaw/jackdaw.h>

enum {
  JD_OFFSET_TOP = 0,
  JD_OFFSET_LIMIT = 8,
  JD_OFFSET_STOP_REQUESTED = 24,
  JD_OFFSET_WATCH_STORES = 28,
  JD_OFFSET_SKIP_BARRIER = 32,
  JD_OFFSET_FRAMES = 40, /* the newest jd_frame */
  JD_OFFSET_DECODER_MASK = 72,
  JD_OFFSET_DECODER_ORIGIN = 80,
  JD_OFFSET_DECODER_WORDS = 88,
  JD_OFFSET_MAY_BE_YOUNG = 120,
  JD_OFFSET_REMEMBERED = 128,
  JD_OFFSET_SLOTS = 8 /* into an object */
};

static_assert(offsetof(jd_mutator, top) == JD_OFFSET_TOP && offsetof(jd_mutator, limit) == JD_OFFSET_LIMIT &&
                  offsetof(jd_mutator, stop_requested) == JD_OFFSET_STOP_REQUESTED &&
                  offsetof(jd_mutator, watch_stores) == JD_OFFSET_WATCH_STORES &&
                  offsetof(jd_mutator, skip_barrier) == JD_OFFSET_SKIP_BARRIER &&
                  offsetof(jd_mutator, frames) == JD_OFFSET_FRAMES &&
                  offsetof(jd_mutator, decoder.mask) == JD_OFFSET_DECODER_MASK &&
                  offsetof(jd_mutator, decoder.origin) == JD_OFFSET_DECODER_ORIGIN &&
                  offsetof(jd_mutator, decoder.words) == JD_OFFSET_DECODER_WORDS &&
                  offsetof(jd_mutator, may_be_young) == JD_OFFSET_MAY_BE_YOUNG &&
                  offsetof(jd_mutator, remembered) == JD_OFFSET_REMEMBERED,
              "the offsets match jd_mutator");

#endif
