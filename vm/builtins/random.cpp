// The generator of SRFI 27: xoshiro256**, from Blackman and Vigna, "Scrambled linear pseudorandom number
// generators" (2021). Its state is a bytevector of four words, which only vm/lib/ sees.
#include <random>

#include "vm/builtins/checks.hpp"
#include "vm/runtime/numbers.hpp"

namespace jackdaw::vm {
namespace {

uint64_t next_word(Value state) {
  uint64_t* s = slots(state);
  const uint64_t result = std::rotl(s[1] * 5, 7) * 9, shifted = s[1] << 17;
  s[2] ^= s[0];
  s[3] ^= s[1];
  s[1] ^= s[2];
  s[0] ^= s[3];
  s[2] ^= shifted;
  s[3] = std::rotl(s[3], 45);
  return result;
}

// (%seed-random! state bytes). The standard fixes seed_seq's results, so a seed means the same everywhere.
Value seed(Thread& t, Arguments a) {
  const std::string_view given = raw_bytes(a[1]);
  auto* words = reinterpret_cast<uint32_t*>(bytes(a[0]));
  const LongWork work(t, given.size(), {a[0], a[1]});
  std::seed_seq(given.begin(), given.end()).generate(words, words + 8);
  return kUnspecified;
}

// (%random-below state bound), for a positive fixnum. The few words that would favour some results are
// rejected.
Value below(Thread&, Arguments a) {
  const auto bound = static_cast<uint64_t>(fixnum_value(a[1]));
  for (;;) {
    const __uint128_t product = __uint128_t{next_word(a[0])} * bound;
    const auto low = static_cast<uint64_t>(product);
    if (low >= bound || low >= -bound % bound) return natural(product >> 64);
  }
}

// An odd multiple of 2^-53, so neither 0 nor 1.
Value real(Thread& t, Arguments a) {
  return make_flonum(t, static_cast<double>(next_word(a[0]) >> 11 | 1) * 0x1p-53);
}

constexpr Builtin kRandomBuiltins[] = {
    {"%seed-random!", 2, 2, seed},
    {"%random-below", 2, 2, below},
    {"%random-real", 1, 1, real},
    {"%entropy", 0, 0, [](Thread&, Arguments) { return natural(std::random_device()()); }},
};

}  // namespace

std::span<const Builtin> random_builtins() { return kRandomBuiltins; }

}  // namespace jackdaw::vm
