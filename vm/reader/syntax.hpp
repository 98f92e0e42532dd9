// Source as the reader makes it and the expander takes it: data with locations, outside the heap. So neither
// allocates there, nor keeps a pause waiting.
#pragma once

#include <map>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "vm/runtime/error.hpp"
#include "vm/runtime/memory.hpp"

namespace jackdaw::vm {

struct Syntax {
  enum class Kind : uint8_t {
    Immediate,   // `value`
    Number,      // `text`, of one that needs an object
    String,      // `text`, in UTF-8
    Bytevector,  // `text`
    Symbol,      // `text`; `value` is its hash
    Alias,       // a macro's renaming of identifier `car`; `value` is the Scope of the macro's definition
    Pair,
    Vector,      // the list `car`
    RecordType,  // with the name `car` and the fields `cdr`
    Object       // one that was given to `eval`, and has no written form
  };

  bool is_pair() const { return kind == Kind::Pair; }
  bool is_nil() const { return kind == Kind::Immediate && value == kNil; }
  bool is_identifier() const { return kind == Kind::Symbol || kind == Kind::Alias; }
  bool is_named(std::string_view name) const { return is_identifier() && text == name; }
  bool starts_with(std::string_view name) const { return is_pair() && car->is_named(name); }
  Location where() const { return {file, line}; }

  // What a label's placeholder stands for, once that has been read. Anything else stands for itself.
  const Syntax* labelled() const {
    const Syntax* datum = this;
    while (datum->kind == Kind::Object && datum->car) datum = datum->car;
    return datum;
  }

  // The handle of the object that this stands for, if it came from `eval`.
  const Value* origin() const {
    return kind == Kind::Immediate || is_identifier() ? nullptr : to_address<const Value>(value);
  }

  Kind kind = Kind::Immediate;
  bool shared = false;  // may be reached twice, or lie on a cycle
  uint32_t line = 0;
  const char* file = nullptr;
  const Syntax* car = nullptr;
  const Syntax* cdr = nullptr;
  Value value = 0;
  std::string_view text = {};
};

using Forms = std::vector<const Syntax*>;

// Owns the syntax and the trees of one compilation, which are freed together. One that a definition refers
// into is shared by the scope that has the definition, and by the later arenas that have used it.
class Arena : public std::enable_shared_from_this<Arena> {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  ~Arena();

  template <class T, class... Arguments>
  T* make(Arguments&&... arguments) {
    T* object = new (allocate(sizeof(T))) T{std::forward<Arguments>(arguments)...};
    if constexpr (!std::is_trivially_destructible_v<T>)
      cleanups_.emplace_back(object, [](void* dead) { static_cast<T*>(dead)->~T(); });
    return object;
  }

  void depend_on(Arena* older) {
    if (older && older != this && !used_.contains(older)) used_[older] = older->shared_from_this();
  }

  size_t size() const { return size_; }
  std::string_view copy(std::string_view text);  // with a null after it

  Syntax* node(Syntax::Kind, Location);
  Syntax* immediate(Value, Location = {});
  Syntax* atom(Syntax::Kind, std::string_view text, Location);
  Syntax* symbol(std::string_view name, Location where = {}) {
    return atom(Syntax::Kind::Symbol, name, where);
  }
  Syntax* cons(const Syntax* car, const Syntax* cdr, Location);
  const Syntax* list(const Forms& elements, Location, const Syntax* tail = nullptr);

 private:
  void* allocate(size_t bytes) {
    size_ += bytes;
    return memory_.allocate(bytes, alignof(void*));
  }

  std::map<const Arena*, std::shared_ptr<Arena>> used_;
  std::byte first_block_[2048];  // enough for most data that `read` meets
  std::pmr::monotonic_buffer_resource memory_{first_block_, sizeof first_block_, block_resource()};
  std::vector<std::pair<void*, void (*)(void*)>> cleanups_;
  size_t size_ = 0;
};

// Appends the elements of a list, and returns what ends it. A circular list is a syntax error.
const Syntax* split_list(const Syntax* list, Forms& elements);

// For messages: long syntax is cut short.
std::string to_text(const Syntax*, size_t limit = 120);

[[noreturn]] void fail_syntax(std::string_view message, const Syntax* form);

}  // namespace jackdaw::vm
