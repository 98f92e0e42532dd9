// How a Scheme value fits in a word.
//
//   ...00  fixnum, 62 bits         ..001  pair        ..011  any other object, told apart by its header
//   ...10  flonum, see below       ..101  procedure   ..111  character or constant
//
// The heap treats every odd word as a reference, and leaves characters and constants alone because they lie
// outside it. An aligned address reads as a fixnum, so return addresses sit in frames as they are.
#pragma once

#include <jackdaw/jackdaw.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace jackdaw::vm {

using Value = jd_value;

inline constexpr const char* kTagOptions = "ref-mask=1,ref-tag=1,address-mask=0xfffffffffffffff8";
inline constexpr Value kTagMask = 7, kPairTag = 1, kObjectTag = 3, kProcedureTag = 5, kConstantTag = 7;

inline constexpr Value kFalse = 0x007, kTrue = 0x107, kNil = 0x207, kUnspecified = 0x307, kEof = 0x407;
inline constexpr Value kUnbound = 0x507;  // in a variable before its definition runs; no program sees it

constexpr Value boolean(bool truth) { return truth ? kTrue : kFalse; }
constexpr bool is_pair(Value v) { return ((v - kPairTag) & kTagMask) == 0; }
constexpr bool is_object(Value v) { return ((v - kObjectTag) & kTagMask) == 0; }
constexpr bool is_procedure(Value v) { return ((v - kProcedureTag) & kTagMask) == 0; }
constexpr bool is_reference(Value v) { return (v & 1) && (v & kTagMask) != kConstantTag; }

constexpr bool is_char(Value v) { return (v & 0xff) == 0x0f; }
constexpr Value character(char32_t code) { return Value{code} << 8 | 0x0f; }
constexpr char32_t char_value(Value v) { return static_cast<char32_t>(v >> 8); }
constexpr bool is_scalar(int64_t code) { return code >= 0 && code < 0x110000 && code >> 11 != 0x1b; }

inline constexpr int64_t kMaxFixnum = (int64_t{1} << 61) - 1, kMinFixnum = -kMaxFixnum - 1;
constexpr bool is_fixnum(Value v) { return (v & 3) == 0; }
constexpr bool fits_fixnum(int64_t n) { return n >= kMinFixnum && n <= kMaxFixnum; }
constexpr Value fixnum(int64_t n) { return static_cast<Value>(n) << 2; }
constexpr int64_t fixnum_value(Value v) { return static_cast<int64_t>(v) >> 2; }

// Flonums tag themselves. After the bias is added, two bits of the exponent are 10 for zero, the infinities,
// NaN and every magnitude from 2^-127 to 2^129; a rotation brings them to the bottom. The rest are boxed.
inline constexpr uint64_t kFlonumBias = uint64_t{5} << 59;
constexpr bool is_small_flonum(Value v) { return ((v - 2) & 3) == 0; }
constexpr Value encode_flonum(double x) { return std::rotl(std::bit_cast<uint64_t>(x) + kFlonumBias, 4); }
constexpr double decode_flonum(Value v) { return std::bit_cast<double>(std::rotr(v, 4) - kFlonumBias); }

// X(type, its name in a census), with the slots and then, after a semicolon, the raw bytes.
#define JACKDAW_TYPES(X)                                                                         \
  X(Pair, "pair")                 /* car, cdr */                                                 \
  X(Procedure, "procedure")       /* address of its Entry, Code, free variables... */            \
  X(Vector, "vector")             /* elements... */                                              \
  X(String, "string")             /* length, WideText or 0; Latin-1, unless it has a WideText */ \
  X(WideText, "wide-text")        /* ; UTF-32 */                                                 \
  X(Symbol, "symbol")             /* hash, Name. Pinned, so it is small */                       \
  X(Name, "symbol-name")          /* ; UTF-8 */                                                  \
  X(Bytevector, "bytevector")     /* ; bytes */                                                  \
  X(Flonum, "flonum")             /* ; a double that cannot tag itself */                        \
  X(Bignum, "bignum")             /* limb count, with the number's sign; limbs */                \
  X(Ratnum, "ratnum")             /* numerator, denominator */                                   \
  X(Compnum, "compnum")           /* real part, imaginary part */                                \
  X(Record, "record")             /* RecordType, fields... */                                    \
  X(RecordType, "record-type")    /* name, field names */                                        \
  X(Box, "variable")              /* value; a global variable is pinned, and adds its name */    \
  X(Code, "code")                 /* constants...; see runtime/instruction.hpp. Pinned */        \
  X(Values, "values")             /* any number of values but one */                             \
  X(Continuation, "continuation") /* see interpreter/stack.hpp */                                \
  X(Frame, "frame")               /* likewise */                                                 \
  X(Condition, "error-object")    /* ErrorKind, message, irritants, place or #f */               \
  X(Port, "port")                 /* address of its Port */                                      \
  X(Environment, "environment")   /* its imports, as a symbol; or #f */                          \
  X(Finalizer, "finalizer")       /* see finalization.cpp */                                     \
  X(Watch, "finalizer-watch")     /* likewise */

enum class Type : jd_type {
  Ephemeron = JD_EPHEMERON_TYPE,
#define X(type, name) type,
  JACKDAW_TYPES(X)
#undef X
};
static_assert(static_cast<jd_type>(Type::Pair) == JD_FIRST_TYPE);

inline jd_object* object_of(Value v) { return jd_deref(v & ~kTagMask); }
inline Value reference(const jd_object* object, Type type) {
  return jd_ref(object) + (type == Type::Pair        ? kPairTag
                           : type == Type::Procedure ? kProcedureTag
                                                     : kObjectTag);
}

// The next four are for values with kObjectTag, which a subtraction removes for free. There are so few types
// that the low half of a header has all of the type, at its top.
static_assert(static_cast<jd_type>(Type::Watch) < 1 << (32 - JD_HEADER_TYPE_SHIFT));
inline uint32_t low_header(Value v) { return static_cast<uint32_t>(jd_header_of(jd_deref(v - kObjectTag))); }
inline Type type_of(Value v) { return static_cast<Type>(low_header(v) >> JD_HEADER_TYPE_SHIFT); }
inline Value* slots(Value v) { return jd_slots(jd_deref(v - kObjectTag)); }
inline size_t slot_count(Value v) { return jd_slot_count(jd_deref(v - kObjectTag)); }
inline bool is(Value v, Type type) { return is_object(v) && type_of(v) == type; }

inline Value* pair_slots(Value v) { return jd_slots(jd_deref(v - kPairTag)); }
inline Value* procedure_slots(Value v) { return jd_slots(jd_deref(v - kProcedureTag)); }

// Reads a slot that another thread may be writing, once.
inline Value load(const Value& slot) { return __atomic_load_n(&slot, __ATOMIC_RELAXED); }
inline Value car(Value pair) { return load(pair_slots(pair)[0]); }
inline Value cdr(Value pair) { return load(pair_slots(pair)[1]); }

inline uint8_t* bytes(Value bytevector) { return reinterpret_cast<uint8_t*>(slots(bytevector)); }
inline size_t byte_count(Value v) { return jd_raw_size(jd_deref(v - kObjectTag)); }
inline std::string_view raw_bytes(Value v) {
  return {static_cast<char*>(jd_raw(object_of(v))), byte_count(v)};
}

// A C++ address, which must be aligned, as a fixnum.
inline Value from_address(const void* address) { return reinterpret_cast<uintptr_t>(address); }
template <class T>
T* to_address(Value v) {
  return reinterpret_cast<T*>(v);
}

}  // namespace jackdaw::vm
