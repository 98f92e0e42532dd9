// Jackdaw's C++ API: the C API with owners, and without bare object pointers.
//
// Every object is reached through a Root, which follows it when it moves. So
// `mutator.store(parent, 0, mutator.allocate(...))` is right in whichever order it is evaluated.
// The contracts are those of <jackdaw/jackdaw.h>; get() gives the C object for whatever is not wrapped.
#pragma once

#include <jackdaw/jackdaw.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>

namespace jackdaw {

class Mutator;

// A bad option, or a resource that the system refused.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemory : std::bad_alloc {
  const char* what() const noexcept override { return "the Jackdaw heap is out of memory"; }
};

// A word that is not a reference. Spelling it out keeps stale addresses out of stores.
enum class Immediate : jd_value {};

class Heap {
 public:
  explicit Heap(const std::string& options = "") : heap_(jd_heap_create(options.c_str()), jd_heap_destroy) {
    if (!heap_) throw Error(jd_last_error());
  }

  jd_type define_type(const std::string& name) { return checked(jd_define_type(get(), name.c_str())); }
  jd_type define_layout(const std::string& name, size_t raw_slots) {
    return checked(jd_define_layout(get(), name.c_str(), raw_slots));
  }

  jd_stats stats() const {
    jd_stats stats;
    jd_heap_stats(get(), &stats, sizeof stats);
    return stats;
  }

  jd_heap* get() const { return heap_.get(); }

 private:
  static jd_type checked(jd_type type) {
    if (type == JD_NO_TYPE) throw Error(jd_last_error());
    return type;
  }

  std::unique_ptr<jd_heap, void (*)(jd_heap*)> heap_;
};

// One value that collections keep alive and up to date. It belongs to its mutator's thread, and must not
// outlive the mutator. Roots may be copied, returned and kept in containers.
class Root {
 public:
  explicit Root(Mutator& mutator, jd_value value = 0);
  Root(const Root& other) noexcept { link(other.link_, other.link_.value); }
  Root& operator=(const Root& other) noexcept {  // NOLINT(bugprone-unhandled-self-assignment): one word
    link_.value = other.link_.value;
    return *this;
  }
  ~Root() {
    link_.previous->next = link_.next;
    link_.next->previous = link_.previous;
  }

  jd_value value() const { return link_.value; }
  explicit operator bool() const { return value() != 0; }
  friend bool operator==(const Root& a, const Root& b) { return a.value() == b.value(); }
  friend bool operator!=(const Root& a, const Root& b) { return !(a == b); }

 private:
  void link(jd_root_link& after, jd_value value) {
    link_ = {&after, after.next, value};
    after.next->previous = &link_;
    after.next = &link_;
  }

  mutable jd_root_link link_;
};

// A thread's attachment to a heap, which must outlive it. The references that it makes carry `ref-tag`.
class Mutator {
 public:
  explicit Mutator(Heap& heap) : heap_(heap.get()), mutator_(jd_attach(heap_)) {
    if (!mutator_) throw Error(jd_last_error());
  }
  Mutator(const Mutator&) = delete;
  Mutator& operator=(const Mutator&) = delete;
  ~Mutator() { jd_detach(mutator_); }

  // These collect. The first four throw OutOfMemory.
  [[nodiscard]] Root allocate(jd_type type, size_t slots, size_t raw_bytes = 0) {
    return root(jd_allocate(mutator_, type, slots, raw_bytes));
  }
  [[nodiscard]] Root allocate_pinned(jd_type type, size_t slots, size_t raw_bytes = 0) {
    return root(jd_allocate_pinned(mutator_, type, slots, raw_bytes));
  }
  [[nodiscard]] Root ephemeron(const Root& key, const Root& value) {
    return root(jd_ephemeron(mutator_, key.value(), value.value()));
  }
  [[nodiscard]] Root weak_array(size_t length, Immediate cleared = {}) {
    return root(jd_weak_array(mutator_, length, static_cast<jd_value>(cleared)));
  }
  void poll() { jd_poll(mutator_); }
  void collect(jd_collection kind = JD_FULL) { jd_collect(mutator_, kind); }

  Root load(const Root& from, size_t slot) { return Root(*this, jd_load(object(from), slot)); }
  void store(const Root& to, size_t slot, const Root& value) {
    jd_store(mutator_, object(to), slot, value.value());
  }
  void store(const Root& to, size_t slot, Immediate value) {
    jd_store(mutator_, object(to), slot, static_cast<jd_value>(value));
  }
  bool compare_and_swap(const Root& in, size_t slot, const Root& expected, const Root& value) {
    jd_value found = expected.value();
    return jd_compare_and_swap(mutator_, object(in), slot, &found, value.value());
  }
  void copy_slots(const Root& to, size_t at, const Root& from, size_t start, size_t count) {
    jd_copy_slots(mutator_, object(to), at, object(from), start, count);
  }

  jd_type type_of(const Root& of) const { return jd_type_of(object(of)); }
  size_t slot_count(const Root& of) const { return jd_slot_count(object(of)); }
  size_t raw_size(const Root& of) const { return jd_raw_size(object(of)); }
  uint64_t identity_hash(const Root& of) { return jd_identity_hash(mutator_, object(of)); }

  // Both addresses are stale after a call that collects, unless the object is pinned.
  void* raw(const Root& of) const { return jd_raw(object(of)); }
  jd_object* object(const Root& of) const { return jd_deref(of.value() & mutator_->address_mask); }

  // Empty once the key has died.
  std::optional<Root> ephemeron_value(const Root& ephemeron) {
    jd_value value = 0;
    if (!jd_ephemeron_get(object(ephemeron), nullptr, &value)) return std::nullopt;
    return Root(*this, value);
  }
  void set_ephemeron_value(const Root& ephemeron, const Root& value) {
    jd_ephemeron_set_value(mutator_, object(ephemeron), value.value());
  }

  Root weak_get(const Root& array, size_t index) {
    return Root(*this, jd_weak_get(mutator_, object(array), index));
  }
  void weak_set(const Root& array, size_t index, const Root& value) {
    jd_weak_set(mutator_, object(array), index, value.value());
  }

  void finalize_later(const Root& dying) { jd_finalize_later(mutator_, object(dying)); }
  std::optional<Root> next_finalizable() {
    jd_object* next = jd_next_finalizable(mutator_);
    if (!next) return std::nullopt;
    return root(next);
  }
  void adjust_external(int64_t bytes) { jd_adjust_external(mutator_, bytes); }

  jd_mutator* get() const { return mutator_; }
  jd_heap* heap() const { return heap_; }

 private:
  Root root(jd_object* object) {
    if (!object) throw OutOfMemory();
    return Root(*this, jd_ref(object) | mutator_->ref_tag);
  }

  jd_heap* heap_;
  jd_mutator* mutator_;
};

inline Root::Root(Mutator& mutator, jd_value value) { link(mutator.get()->roots, value); }

// A root that belongs to the heap, which must outlive it: the way to pass an object to another thread.
class Handle {
 public:
  Handle(Mutator& mutator, const Root& value)
      : slot_(jd_handle_new(mutator.get(), value.value()), Free{mutator.heap()}) {
    if (!slot_) throw OutOfMemory();
  }
  Root get(Mutator& mutator) const { return Root(mutator, *slot_); }
  void set(const Root& value) { *slot_ = value.value(); }

 private:
  struct Free {
    jd_heap* heap;
    void operator()(jd_value* slot) const { jd_handle_free(heap, slot); }
  };
  std::unique_ptr<jd_value, Free> slot_;
};

// The same with a barrier, for many or long-lived ones: see jd_global_new.
class Global {
 public:
  Global(Mutator& mutator, const Root& value)
      : global_(jd_global_new(mutator.get(), value.value()), Free{mutator.heap()}) {
    if (!global_) throw OutOfMemory();
  }
  Root get(Mutator& mutator) const { return Root(mutator, jd_global_get(global_.get())); }
  void set(Mutator& mutator, const Root& value) {
    jd_global_set(mutator.get(), global_.get(), value.value());
  }

 private:
  struct Free {
    jd_heap* heap;
    void operator()(jd_global* global) const { jd_global_free(heap, global); }
  };
  std::unique_ptr<jd_global, Free> global_;
};

// Keeps an object alive and in place for a scope.
class Pin {
 public:
  Pin(Mutator& mutator, const Root& object) : mutator_(mutator.get()), object_(mutator.object(object)) {
    jd_pin(mutator_, object_);
    raw_ = jd_raw(object_);
  }
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin() { jd_unpin(mutator_, object_); }

  // Usable while parked.
  void* raw() const { return raw_; }

 private:
  jd_mutator* mutator_;
  jd_object* object_;
  void* raw_;
};

// A scope in which nothing is collected: see jd_disable_collection.
class NoCollection {
 public:
  explicit NoCollection(Mutator& mutator) : mutator_(mutator.get()) { jd_disable_collection(mutator_); }
  NoCollection(const NoCollection&) = delete;
  NoCollection& operator=(const NoCollection&) = delete;
  ~NoCollection() { jd_enable_collection(mutator_); }

 private:
  jd_mutator* mutator_;
};

// Parks a mutator for a scope, in which it must not touch its roots.
class Parked {
 public:
  explicit Parked(Mutator& mutator) : mutator_(mutator.get()) { jd_park(mutator_); }
  Parked(const Parked&) = delete;
  Parked& operator=(const Parked&) = delete;
  ~Parked() { jd_unpark(mutator_); }

 private:
  jd_mutator* mutator_;
};

}  // namespace jackdaw
