/* The types of the C API. Include <jackdaw/jackdaw.h>. */
#ifndef JACKDAW_TYPES_H
#define JACKDAW_TYPES_H

#include <jackdaw/internal/layout.h>

#ifdef __cplusplus
#define JD_API extern "C" __attribute__((visibility("default")))
#define JD_NOEXCEPT noexcept
#else
#define JD_API extern __attribute__((visibility("default")))
#define JD_NOEXCEPT
#endif

typedef struct jd_heap jd_heap;
typedef struct jd_mutator jd_mutator;
typedef struct jd_global jd_global;
typedef struct jd_root_list jd_root_list;

/* Pointed to without a tag. Stale after a call that collects, unless the object is pinned. */
typedef struct jd_object jd_object;

/* A word in a slot or a root: a reference, with its tag, or an immediate. The options `ref-mask`, `ref-tag`
 * and `address-mask` tell which. Zero, and any address outside the heap, is left alone. */
typedef uint64_t jd_value;

/* A number in each header, for the embedder's use. A heap numbers its types upward from JD_FIRST_TYPE,
 * and those of jd_define_layout upward from JD_FIRST_LAYOUT_TYPE. */
typedef uint32_t jd_type;
enum { JD_NO_TYPE = 0, JD_EPHEMERON_TYPE = 1, JD_FIRST_TYPE = 2 };

typedef enum { JD_MINOR, JD_FULL } jd_collection;

/* Roots on the C stack. jd_push_frame fills it in. */
typedef struct jd_frame {
  struct jd_frame* older;
  jd_value* first;
  size_t count;
} jd_frame;

/* An interpreter's value stack: the slots from `base` up to `top` are roots. The fields are reread at each
 * pause, so the stack may grow and move. A minor collection skips the slots below `clean` and then raises it;
 * the owner lowers `clean` before writing below it. Start it at `base`, or at NULL to have none skipped. */
typedef struct jd_stack {
  jd_value *base, *clean, *top;
} jd_stack;

#endif
