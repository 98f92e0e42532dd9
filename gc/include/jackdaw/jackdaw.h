/* Jackdaw's C API.
 *
 * Objects move only inside calls marked "Collects", and only references held in roots and slots follow them.
 * So a `jd_object*` must be read again from a root after such a call, and
 *
 *     jd_store(m, jd_deref(root), 0, jd_ref(jd_allocate(m, ...)));
 *
 * is a bug: C may evaluate `jd_deref(root)` first. The options `stress=1,verify=on` catch it. With
 * `stacks=conservative` it is right, since an object that a C local points into stays where it is.
 *
 * Every call is a symbol of the library, the inline ones too. */
#ifndef JACKDAW_JACKDAW_H
#define JACKDAW_JACKDAW_H

#include <jackdaw/internal/mutator.h>
#include <jackdaw/observe.h>
#include <jackdaw/types.h>

/* ---- Heaps ---- */

/* `options` is like "max-heap=1g,workers=4", or NULL. The variable JACKDAW_GC gives defaults. NULL on
 * failure. */
JD_API jd_heap* jd_heap_create(const char* options) JD_NOEXCEPT;

/* Frees every object, handle and mutator, and runs no finalizer. No other thread may be using the heap. */
JD_API void jd_heap_destroy(jd_heap*) JD_NOEXCEPT;

/* Why this thread's last failing call failed. */
JD_API const char* jd_last_error(void) JD_NOEXCEPT;

/* Every option with the value in force, in the syntax of jd_heap_create. Lives as long as the heap. */
JD_API const char* jd_heap_options(const jd_heap*) JD_NOEXCEPT;

/* A line of help for each option. */
JD_API const char* jd_options_help(void) JD_NOEXCEPT;
JD_API const char* jd_version(void) JD_NOEXCEPT;

/* A new type, whose name is copied. JD_NO_TYPE once JD_MAX_TYPE is taken. From any thread. */
JD_API jd_type jd_define_type(jd_heap*, const char* name) JD_NOEXCEPT;

/* The same, for objects whose first `raw_slots` slots, at most 255, hold raw words that the collector never
 * looks at. They count as slots in every call. Write them through jd_slots, and never with the barrier. */
JD_API jd_type jd_define_layout(jd_heap*, const char* name, size_t raw_slots) JD_NOEXCEPT;

/* NULL for a type that was never defined. */
JD_API const char* jd_type_name(jd_heap*, jd_type) JD_NOEXCEPT;

/* ---- Mutators ----
 * A pause waits for every attached thread that is not parked. A thread attached to several heaps parks in the
 * others while it uses one, if other threads share them. */

/* NULL on failure, or if the thread has a mutator in this heap that is not parked. The thread must detach
 * before it ends. Collects. */
JD_API jd_mutator* jd_attach(jd_heap*) JD_NOEXCEPT;

/* Drops the mutator's frames and stacks. Its handles and pins belong to the heap, and stay. */
JD_API void jd_detach(jd_mutator*) JD_NOEXCEPT;

/* Whether jd_poll would stop: an interpreter that keeps roots in registers saves them only then. */
JD_INLINE_API bool jd_should_poll(const jd_mutator* m) {
  return __builtin_expect(__atomic_load_n(&m->stop_requested, __ATOMIC_RELAXED), 0);
}

/* Lets a pause begin, another thread's or one that is due. Call it in loops that do not allocate. Collects.
 */
JD_INLINE_API void jd_poll(jd_mutator* m) {
  if (jd_should_poll(m)) jd_poll_slow(m);
}

/* Around a blocking call. A parked thread touches no root, and no object but the raw bytes of pinned ones.
 * Collects until jd_unpark, which keeps errno. */
JD_API void jd_park(jd_mutator*) JD_NOEXCEPT;
JD_API void jd_unpark(jd_mutator*) JD_NOEXCEPT;

/* JD_MINOR runs a full collection instead when the heap has no room to copy into. Collects. */
JD_API void jd_collect(jd_mutator*, jd_collection) JD_NOEXCEPT;

/* Between these no call collects, on any thread: nothing moves, and nothing dies that the program can still
 * get at. The heap grows to `max-heap` instead, jd_collect does nothing, and the walks fail. They nest. */
JD_API void jd_disable_collection(jd_mutator*) JD_NOEXCEPT;
JD_API void jd_enable_collection(jd_mutator*) JD_NOEXCEPT;

/* ---- Objects ---- */

/* jd_allocate's fast path alone. It never collects, and gives NULL when jd_allocate has more to do. */
JD_INLINE_API jd_object* jd_try_allocate(jd_mutator* m, jd_type type, size_t slots, size_t raw_bytes) {
  if ((slots | raw_bytes) >= JD_LARGE_OBJECT_BYTES) return NULL;
  size_t bytes = 8 * jd_words_for(slots, raw_bytes);
  char* object = m->top;
  uintptr_t limit = (uintptr_t)__atomic_load_n(bytes & 8 ? &m->odd_limit : &m->limit, __ATOMIC_RELAXED);
  if (__builtin_expect(bytes >= JD_LARGE_OBJECT_BYTES || (uintptr_t)object + bytes > limit, 0)) return NULL;
  if (!object) __builtin_unreachable();
  m->top = object + bytes;
  *(uint64_t*)(void*)object = jd_header_make(type, slots, raw_bytes);
  return (jd_object*)(void*)object;
}

/* A zeroed object, or NULL when out of memory. After a failure the heap opens a small reserve, so that the
 * code that handles it can allocate. Collects. */
JD_INLINE_API jd_object* jd_allocate(jd_mutator* m, jd_type type, size_t slots, size_t raw_bytes) {
  jd_object* object = jd_try_allocate(m, type, slots, raw_bytes);
  return __builtin_expect(object != NULL, 1) ? object : jd_allocate_slow(m, type, slots, raw_bytes);
}

/* The same, for an object that never moves. It still dies when nothing reaches it. Collects. */
JD_API jd_object* jd_allocate_pinned(jd_mutator*, jd_type, size_t slots, size_t raw_bytes) JD_NOEXCEPT;

/* A pinned object whose raw bytes start at a multiple of `alignment`, a power of two up to 4096. With
 * `align=16` it needs an odd number of slots. Collects. */
JD_API jd_object* jd_allocate_aligned(jd_mutator*, jd_type, size_t slots, size_t raw_bytes,
                                      size_t alignment) JD_NOEXCEPT;

/* Like jd_allocate, but the raw bytes may hold what dead objects left there. It saves zeroing a large string
 * or buffer that the caller fills at once. Collects. */
JD_API jd_object* jd_allocate_unfilled(jd_mutator*, jd_type, size_t slots, size_t raw_bytes) JD_NOEXCEPT;

/* Keeps an object alive and in place until as many unpins, by any mutator. A pin that lasts through a
 * collection holds the object's whole region, so prefer jd_allocate_pinned for long stays. An unpin too many
 * aborts, by the next pause at the latest. */
JD_API void jd_pin(jd_mutator*, jd_object*) JD_NOEXCEPT;
JD_API void jd_unpin(jd_mutator*, jd_object*) JD_NOEXCEPT;

/* These two serve the default tags. */
JD_INLINE_API jd_value jd_ref(const jd_object* object) { return (jd_value)(uintptr_t)object; }
JD_INLINE_API jd_object* jd_deref(jd_value value) { return (jd_object*)(uintptr_t)value; }

JD_INLINE_API jd_type jd_type_of(const jd_object* object) { return jd_header_type(jd_header_of(object)); }

JD_INLINE_API size_t jd_slot_count(const jd_object* object) {
  return jd_header_slots((const uint64_t*)object, jd_header_of(object));
}

/* Exactly as requested, unless `align=16` has padded the object. */
JD_INLINE_API size_t jd_raw_size(const jd_object* object) {
  return jd_header_raw((const uint64_t*)object, jd_header_of(object));
}

/* The bytes that the object takes, with its header. */
JD_INLINE_API size_t jd_size_of(const jd_object* object) {
  return 8 * jd_words_for(jd_slot_count(object), jd_raw_size(object));
}

/* The slots, to read. Write through this pointer only to fill in a new object, before any call that collects.
 */
JD_INLINE_API jd_value* jd_slots(const jd_object* object) { return (jd_value*)(uintptr_t)object + 1; }

/* The raw bytes, which follow the slots and are 8-byte aligned. The collector never looks at them. */
JD_INLINE_API void* jd_raw(jd_object* object) { return jd_slots(object) + jd_slot_count(object); }

/* Checks `slot` unless NDEBUG is defined. */
JD_INLINE_API jd_value jd_load(const jd_object* object, size_t slot) {
#ifndef NDEBUG
  if (slot >= jd_header_slots_field(jd_header_of(object)) && slot >= jd_slot_count(object))
    jd_bad_slot(object, slot);
#endif
  return __atomic_load_n(jd_slots(object) + slot, __ATOMIC_RELAXED);
}

/* A store with the write barrier. It releases, so a thread that loads the reference finds the object filled
 * in. */
JD_INLINE_API void jd_store(jd_mutator* m, jd_object* object, size_t slot, jd_value value) {
  jd_before_store(m, object, slot, value);
  __atomic_store_n(jd_slots(object) + slot, value, __ATOMIC_RELEASE);
}

/* Stores `value` if the slot holds `*expected`. Otherwise it is false, and sets `*expected` to what the slot
 * holds. Sequentially consistent. */
JD_INLINE_API bool jd_compare_and_swap(jd_mutator* m, jd_object* object, size_t slot, jd_value* expected,
                                       jd_value value) {
  jd_before_store(m, object, slot, value);
  return __atomic_compare_exchange_n(jd_slots(object) + slot, expected, value, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}

/* Like `count` stores. The two ranges may overlap. */
JD_API void jd_copy_slots(jd_mutator*, jd_object* to, size_t at, const jd_object* from, size_t start,
                          size_t count) JD_NOEXCEPT;

/* Stays the same when the object moves. All 64 bits are mixed, but there are only 2^24 - 1 values. */
JD_API uint64_t jd_identity_hash(jd_mutator*, jd_object*) JD_NOEXCEPT;

/* ---- Roots ---- */

/* Makes `count` values roots until the frame is popped. They must be valid whenever a call collects. */
JD_INLINE_API void jd_push_frame(jd_mutator* m, jd_frame* frame, jd_value* first, size_t count) {
  frame->older = m->frames;
  frame->first = first;
  frame->count = count;
  m->frames = frame;
}

/* Drops newer frames too, for longjmp. */
JD_INLINE_API void jd_pop_frame(jd_mutator* m, jd_frame* frame) { m->frames = frame->older; }

/* The stack runs on this mutator, and is dropped if that detaches. Any mutator may remove it. */
JD_API void jd_add_stack(jd_mutator*, jd_stack*) JD_NOEXCEPT;
JD_API void jd_remove_stack(jd_mutator*, jd_stack*) JD_NOEXCEPT;

/* Calls `callback` in each pause, for roots that only the runtime can find, such as those of stack maps. It
 * runs on the thread that collects, while this mutator is stopped or parked, and may call only jd_list_roots.
 * The pause updates the listed slots where they are. NULL removes it. */
typedef void (*jd_roots_callback)(jd_root_list*, void* context);
JD_API void jd_on_roots(jd_mutator*, jd_roots_callback callback, void* context) JD_NOEXCEPT;
JD_API void jd_list_roots(jd_root_list*, jd_value* first, size_t count) JD_NOEXCEPT;

/* A root that belongs to the heap. Any running mutator may read and write it. Each pause scans every handle,
 * so for many or long-lived ones use jd_global_new. NULL on failure. */
JD_API jd_value* jd_handle_new(jd_mutator*, jd_value) JD_NOEXCEPT;

/* From any thread, attached or not. */
JD_API void jd_handle_free(jd_heap*, jd_value*) JD_NOEXCEPT;

/* Like a handle, but written through a barrier, so that one which has not changed lately costs a pause
 * nothing. NULL on failure. */
JD_API jd_global* jd_global_new(jd_mutator*, jd_value) JD_NOEXCEPT;
JD_API void jd_global_set(jd_mutator*, jd_global*, jd_value) JD_NOEXCEPT;
JD_INLINE_API jd_value jd_global_get(const jd_global* global) {
  return __atomic_load_n((const jd_value*)(const void*)global, __ATOMIC_RELAXED);
}

/* From any thread, attached or not. */
JD_API void jd_global_free(jd_heap*, jd_global*) JD_NOEXCEPT;

/* ---- Coroutines ----
 * A suspended stack or chain of frames belongs to `owner`, keeps its objects alive for as long as that lives,
 * and soon costs a pause nothing. The heap uses the owner's slot number `slot`, which must hold zero at
 * first. With no owner it lives until it is resumed or removed.
 *
 * Its memory must stay where it is, and its values are neither to be read nor written, until some mutator
 * resumes it with the same owner and slot. Once the owner is dead the heap does not touch that memory. None
 * of these calls collects. */

/* For a stack that has been added. */
JD_API void jd_suspend_stack(jd_mutator*, jd_stack*, jd_object* owner, size_t slot) JD_NOEXCEPT;
JD_API void jd_resume_stack(jd_mutator*, jd_stack*, jd_object* owner, size_t slot) JD_NOEXCEPT;

/* Takes all the mutator's frames, before a switch to another native stack. Resuming pushes them again. */
JD_API jd_frame* jd_suspend_frames(jd_mutator*, jd_object* owner, size_t slot) JD_NOEXCEPT;
JD_API void jd_resume_frames(jd_mutator*, jd_frame*, jd_object* owner, size_t slot) JD_NOEXCEPT;
JD_API void jd_remove_frames(jd_mutator*, jd_frame*) JD_NOEXCEPT;

/* ---- With stacks=conservative ---- */

/* The object that an address lies in, or NULL if that is outside the heap. For an address in the heap at
 * which nothing is alive it gives NULL or a dead object, which must not be kept. */
JD_API jd_object* jd_object_at(jd_mutator*, const void* address) JD_NOEXCEPT;

/* Call it just before the thread switches to the native stack in this memory, or with NULL to its own. The
 * one that it leaves is still scanned, until it is forgotten. False on failure. */
JD_API bool jd_switch_native_stack(jd_mutator*, void* memory, size_t bytes) JD_NOEXCEPT;
JD_API void jd_forget_native_stack(jd_mutator*, void* memory) JD_NOEXCEPT;

/* ---- Weak references and finalization ---- */

/* An object of JD_EPHEMERON_TYPE that keeps `value` alive only while something else keeps `key` alive. A weak
 * reference is (key, key). An immediate or foreign key never dies. An ephemeron clears as soon as its key is
 * unreachable, even if finalization then revives the key. Roots its arguments. NULL when out of memory.
 * Collects. */
JD_API jd_object* jd_ephemeron(jd_mutator*, jd_value key, jd_value value) JD_NOEXCEPT;

/* False, with nothing written, once the key has died. Either pointer may be NULL. */
JD_API bool jd_ephemeron_get(const jd_object*, jd_value* key, jd_value* value) JD_NOEXCEPT;

/* Does nothing once the key has died. */
JD_API void jd_ephemeron_set_value(jd_mutator*, jd_object*, jd_value) JD_NOEXCEPT;

/* An array of weak references, all zero at first. One whose object dies becomes `cleared`, an immediate, at
 * the time at which an ephemeron would clear. NULL when out of memory. Collects. */
JD_API jd_object* jd_weak_array(jd_mutator*, size_t length, jd_value cleared) JD_NOEXCEPT;
JD_API size_t jd_weak_length(jd_mutator*, const jd_object* array) JD_NOEXCEPT;
JD_API jd_value jd_weak_get(jd_mutator*, const jd_object* array, size_t index) JD_NOEXCEPT;
JD_API void jd_weak_set(jd_mutator*, jd_object* array, size_t index, jd_value) JD_NOEXCEPT;

/* Once the object is unreachable, a collection revives it, with all that it reaches, and queues it once for
 * each call. Objects that die in one collection are queued in the order of these calls, whatever refers to
 * what. */
JD_API void jd_finalize_later(jd_mutator*, jd_object*) JD_NOEXCEPT;

/* Takes the first object from that queue. NULL when none waits. */
JD_API jd_object* jd_next_finalizable(jd_mutator*) JD_NOEXCEPT;

/* Declares memory outside the heap that objects own (positive) or have given up (negative). Growth brings the
 * next collection forward, to the next call that allocates; this call itself moves nothing. */
JD_API void jd_adjust_external(jd_mutator*, int64_t bytes) JD_NOEXCEPT;

#endif
