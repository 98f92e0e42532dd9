// Makes a symbol of each inline call of the public headers.
#define JD_INLINE_API extern "C" inline __attribute__((always_inline, used, visibility("default")))

#include <jackdaw/jackdaw.h>
