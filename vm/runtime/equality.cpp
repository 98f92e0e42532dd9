// equal? follows Adams and Dybvig, "Efficient nondestructive equality checking for trees and graphs" (2008):
// it alternates between a plain walk and a union-find that assumes what it has met to be equal.
#include "vm/runtime/equality.hpp"

#include <cstring>
#include <deque>

#include "vm/runtime/collections.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

// Most comparisons end in the first plain stretch, and a large tree pays for union-find on a few nodes only.
constexpr int kPlainSteps = 1000, kCarefulSteps = 20;
// A hash looks at this many nodes at most, so it ends on cycles.
constexpr int kHashedNodes = 1024;

bool same_bytes(Thread& t, Value a, Value b) {
  const std::string_view x = raw_bytes(a), y = raw_bytes(b);
  if (x.size() != y.size()) return false;
  const LongWork work(t, x.size(), {a, b});
  return x == y;
}

uint64_t bytes_hash(Thread& t, Value v) {
  const std::string_view raw = raw_bytes(v);
  const LongWork work(t, raw.size(), {v});
  return std::hash<std::string_view>()(raw);
}

// For two values that are not both pairs, nor both vectors.
bool leaves_equal(Thread& t, Value a, Value b) {
  if (a == b) return true;
  if (!is_object(a) || !is(b, type_of(a))) return false;
  if (type_of(a) == Type::String) return slots(a)[0] == slots(b)[0] && compare_strings(t, a, b) == 0;
  return type_of(a) == Type::Bytevector ? same_bytes(t, a, b) : is_eqv(t, a, b);
}

bool both_vectors(Value a, Value b) { return is(a, Type::Vector) && is(b, Type::Vector); }

class Comparison {
 public:
  explicit Comparison(Thread& t) : t_(t), pending_(t), numbers_(t) {}

  bool run(Value a, Value b) {
    for (;;) {
      if (a != b && is_pair(a) && is_pair(b)) {
        if (!assumed_equal(a, b)) {
          const Value first = car(a), other = car(b);
          a = cdr(a), b = cdr(b);
          if (first != other) {
            if (a != b) postpone(a, b, kWhole);
            a = first, b = other;
          }
          if (!t_.should_poll()) continue;
          postpone(a, b, kWhole);
        }
      } else if (a != b && both_vectors(a, b)) {
        if (slot_count(a) != slot_count(b)) return false;
        if (slot_count(a) > 0 && !assumed_equal(a, b)) postpone(a, b, fixnum(0));
      } else if (!leaves_equal(t_, a, b)) {
        return false;
      }
      if (pending_.empty()) return true;
      t_.poll();
      resume(a, b);
    }
  }

 private:
  static constexpr Value kWhole = kFalse;

  // `from` is kWhole, or the index at which two vectors go on.
  void postpone(Value a, Value b, Value from) {
    pending_.push(a);
    pending_.push(b);
    pending_.push(from);
  }

  void resume(Value& a, Value& b) {
    const Value from = pending_.pop();
    b = pending_.pop(), a = pending_.pop();
    if (from == kWhole) return;
    size_t i = fixnum_value(from);
    const size_t last = slot_count(a) - 1, stop = std::min(last, i + kPlainSteps);
    while (i < stop && slots(a)[i] == slots(b)[i]) ++i;
    if (i < last) postpone(a, b, fixnum(static_cast<int64_t>(i) + 1));
    a = load(slots(a)[i]), b = load(slots(b)[i]);
  }

  bool assumed_equal(Value a, Value b) { return --fuel_ < 0 && unite(a, b); }

  [[gnu::noinline]] bool unite(Value a, Value b) {
    const size_t x = find(a), y = find(b);
    (*parents_)[x] = y;
    if (x == y) fuel_ = 0;  // sharing: stay careful
    if (fuel_ < -kCarefulSteps)
      fuel_ = kPlainSteps / 2 + static_cast<int>(mix(parents_->size(), 0) % kPlainSteps);
    return x == y;
  }

  size_t find(Value object) {
    size_t at = numbers_(object);
    std::deque<size_t>& parents = parents_ ? *parents_ : parents_.emplace();
    if (at == parents.size()) parents.push_back(at);
    while (parents[at] != at) at = parents[at] = parents[parents[at]];
    return at;
  }

  Thread& t_;
  ValueStack pending_;
  ObjectNumbers numbers_;
  std::optional<std::deque<size_t>> parents_;  // which never copies itself
  int fuel_ = kPlainSteps;
};

// A wide string that holds only Latin-1 must hash as the narrow one does.
uint64_t string_hash(Thread& t, const Text& text) {
  const LongWork work(t, text.size(), {text.holder()});
  const std::hash<std::string_view> hash_bytes;
  if (!text.is_wide()) return hash_bytes({reinterpret_cast<char*>(text.narrow()), text.size()});
  Buffer low(text.size(), '\0');
  uint64_t high = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    low[i] = static_cast<char>(text[i]);
    high = 1'000'003 * high + (text[i] >> 8);
  }
  return hash_bytes(low) + high;
}

uint64_t hash_within(Thread& t, Value value, int& nodes) {
  if (is(value, Type::String)) return string_hash(t, Text(value));
  if (is(value, Type::Bytevector)) return bytes_hash(t, value);
  if (!is_pair(value) && !is(value, Type::Vector)) return eqv_hash(t, value);
  Root v(t, value);
  uint64_t hash = 0;
  if (!is_pair(v)) {
    for (size_t i = 0; i < slot_count(v) && --nodes >= 0; ++i, t.poll())
      hash = mix(hash, hash_within(t, load(slots(v)[i]), nodes));
    return hash;
  }
  for (; is_pair(v); v = cdr(v), t.poll()) {
    if (--nodes < 0) return hash;
    hash = mix(hash, hash_within(t, car(v), nodes));
  }
  return mix(hash, hash_within(t, v, nodes));
}

}  // namespace

bool is_eqv(Thread& t, Value a, Value b) {
  if (a == b) return true;
  if (!is_object(a) || !is(b, type_of(a))) return false;
  switch (type_of(a)) {
    case Type::Flonum:
    case Type::Environment:
      return slots(a)[0] == slots(b)[0];
    case Type::Bignum:
      return slots(a)[0] == slots(b)[0] && same_bytes(t, a, b);
    case Type::Ratnum:
    case Type::Compnum: {
      const Root x(t, a), y(t, b);
      return is_eqv(t, slots(x)[0], slots(y)[0]) && is_eqv(t, slots(x)[1], slots(y)[1]);
    }
    default:
      return false;
  }
}

bool is_equal(Thread& t, Value a, Value b) {
  if ((is_pair(a) && is_pair(b)) || both_vectors(a, b)) return Comparison(t).run(a, b);
  return leaves_equal(t, a, b);
}

int compare_strings(Thread& t, Value a, Value b) {
  const Text x(a), y(b);
  const size_t common = std::min(x.size(), y.size());
  const LongWork work(t, common, {x.holder(), y.holder()});
  if (!x.is_wide() && !y.is_wide()) {
    if (const int order = std::memcmp(x.narrow(), y.narrow(), common)) return order;
  } else {
    for (size_t i = 0; i < common; ++i) {
      if (x[i] != y[i]) return x[i] < y[i] ? -1 : 1;
    }
  }
  return (x.size() > y.size()) - (x.size() < y.size());
}

uint64_t eqv_hash(Thread& t, Value v) {
  if (is_simple_key(v)) return simple_hash(v);
  if (is(v, Type::Environment)) return eqv_hash(t, slots(v)[0]);
  if (is(v, Type::Flonum) || is(v, Type::Bignum)) return bytes_hash(t, v);
  if (!is(v, Type::Ratnum) && !is(v, Type::Compnum)) return jd_identity_hash(t.mutator, object_of(v));
  const Root number(t, v);
  const uint64_t first = eqv_hash(t, slots(number)[0]);
  return mix(first, eqv_hash(t, slots(number)[1]));
}

uint64_t equal_hash(Thread& t, Value v) {
  int nodes = kHashedNodes;
  return hash_within(t, v, nodes);
}

}  // namespace jackdaw::vm
