// Between syntax and data in the heap, keeping cycles and sharing.
#include <deque>
#include <map>
#include <span>

#include "vm/reader/reader.hpp"
#include "vm/runtime/collections.hpp"
#include "vm/runtime/numbers.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

using Kind = Syntax::Kind;

// Makes each object empty, and fills its slots later.
class DatumMaker {
 public:
  explicit DatumMaker(Thread& t) : t_(t), parents_(t), shared_(t) {}

  Value run(const Syntax* syntax) {
    const Root result(t_, start(syntax));
    for (; !holes_.empty(); t_.let_pause()) {
      const Hole hole = holes_.back();
      holes_.pop_back();
      const Root parent(t_, parents_.pop());
      const Value child = start(hole.syntax);
      t_.store(parent, hole.slot, child);
    }
    return result;
  }

 private:
  struct Hole {
    const Syntax* syntax;
    size_t slot;
  };

  Value start(const Syntax* syntax) {
    syntax = syntax->labelled();
    if (syntax->kind == Kind::Immediate) return syntax->value;
    if (syntax->origin()) return *syntax->origin();
    if (!syntax->shared) return make(syntax);
    const auto [entry, is_new] = indices_.emplace(syntax, shared_.size());
    if (is_new) shared_.push(make(syntax));
    return shared_[entry->second];
  }

  Value make(const Syntax* syntax) {
    switch (syntax->kind) {
      case Kind::Number:
        return string_to_number(t_, syntax->text, 10);
      case Kind::String:
        return make_string(t_, syntax->text);
      case Kind::Bytevector:
        return make_bytevector(t_, syntax->text);
      case Kind::Pair:
        return with_holes(t_.cons(0, 0), {{syntax->car, syntax->cdr}});
      case Kind::RecordType:
        return with_holes(t_.allocate_pinned(Type::RecordType, 2), {{syntax->car, syntax->cdr}});
      case Kind::Vector: {
        Forms elements;
        {
          const Parked parked(t_);
          split_list(syntax->car, elements);
        }
        return with_holes(t_.allocate(Type::Vector, elements.size()), elements);
      }
      default:
        return intern(t_, syntax->text);
    }
  }

  Value with_holes(Value empty, std::span<const Syntax* const> parts) {
    const Root object(t_, empty);
    for (size_t i = parts.size(); i-- > 0; t_.let_pause()) {
      if (parts[i]->kind == Kind::Immediate) {
        t_.store(object, i, parts[i]->value);
        continue;
      }
      holes_.emplace_back() = {parts[i], i};
      parents_.push(object);
    }
    return object;
  }

  Thread& t_;
  std::deque<Hole> holes_;  // which never copies itself
  ValueStack parents_;      // one for each hole
  ValueStack shared_;
  std::map<const Syntax*, size_t> indices_;
};

struct Handle {
  ~Handle() { jd_handle_free(heap, slot); }
  jd_heap* heap;
  Value* slot;
};

class SyntaxMaker {
 public:
  SyntaxMaker(Thread& t, Arena& arena) : t_(t), arena_(arena), pending_(t), numbers_(t) {}

  const Syntax* run(Value datum) {
    const Syntax* result = start(datum);
    while (!pending_.empty()) {
      t_.poll();
      const Root object(t_, pending_.pop());
      Syntax* syntax = made_[numbers_(object)];
      if (syntax->is_pair()) {
        const Root rest(t_, cdr(object));
        syntax->car = start(car(object));
        syntax->cdr = start(rest);
        if (syntax->car->is_named("quote") && is_pair(rest)) start_literal(car(rest));
        continue;
      }
      Forms elements;
      for (size_t i = 0; i < slot_count(object); ++i, t_.poll())
        elements.push_back(start(load(slots(object)[i])));
      const LongWork work(t_, 4 * elements.size());
      syntax->car = arena_.list(elements, {});
    }
    return result;
  }

 private:
  Syntax* start(Value v) {
    if (!is_reference(v)) return arena_.immediate(v);
    if (is(v, Type::Symbol)) return arena_.symbol(symbol_name(v));
    const size_t number = numbers_(v);
    if (number < made_.size()) {
      made_[number]->shared = true;
      return made_[number];
    }
    const Kind kind = is_pair(v)            ? Kind::Pair
                      : is(v, Type::Vector) ? Kind::Vector
                      : is(v, Type::String) ? Kind::String
                                            : Kind::Object;
    Syntax* syntax = made_.emplace_back(arena_.node(kind, {}));
    if (kind == Kind::Pair || kind == Kind::Vector) pending_.push(v);
    if (kind != Kind::Pair) set_origin(syntax, v);
    if (kind == Kind::String) {
      const Buffer text = to_utf8(t_, v);
      const LongWork work(t_, text.size());
      syntax->text = arena_.copy(text);
    }
    return syntax;
  }

  // A quoted list evaluates to itself, not to a copy.
  void start_literal(Value v) {
    if (is_pair(v)) set_origin(start(v), v);
  }

  void set_origin(Syntax* syntax, Value v) {
    Value* slot = jd_handle_new(t_.mutator, v);
    if (!slot) throw std::bad_alloc();
    syntax->value = from_address(arena_.make<Handle>(t_.runtime.heap, slot)->slot);
  }

  Thread& t_;
  Arena& arena_;
  ValueStack pending_;
  ObjectNumbers numbers_;
  std::deque<Syntax*> made_;
};

}  // namespace

Value to_datum(Thread& t, const Syntax* syntax) { return DatumMaker(t).run(syntax); }
const Syntax* to_syntax(Thread& t, Value datum, Arena& arena) { return SyntaxMaker(t, arena).run(datum); }

}  // namespace jackdaw::vm
