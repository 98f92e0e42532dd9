// Computes the primitives whose operands are constants. Those that could fail or allocate are left to run.
#include "vm/compiler/folding.hpp"

#include <algorithm>

#include "vm/compiler/inlining.hpp"

namespace jackdaw::vm {
namespace {

using enum Opcode;

constexpr int kFixnumBits = 62;

bool is_fixnum_constant(const Node* node) { return node->is_immediate() && is_fixnum(node->value); }

std::optional<Value> as_fixnum(__int128 n) {
  if (n < kMinFixnum || n > kMaxFixnum) return {};
  return fixnum(static_cast<int64_t>(n));
}

std::optional<Value> fold_unary(Opcode opcode, const Node* operand) {
  const Value v = operand->is_immediate() ? operand->value : kUnbound;
  if (opcode == IsPair) return kFalse;
  if (opcode == IsFixnum) return boolean(is_fixnum(v));
  if (opcode == CharCode && is_char(v)) return fixnum(char_value(v));
  return {};
}

std::optional<Value> fold_fixnums(Opcode opcode, __int128 a, __int128 b) {
  switch (opcode) {
    case Add:
      return as_fixnum(a + b);
    case Subtract:
      return as_fixnum(a - b);
    case Multiply:
      return as_fixnum(a * b);
    case Quotient:
      return b == 0 ? std::nullopt : as_fixnum(a / b);
    case Shift:
      return b < 0 || b >= kFixnumBits ? std::nullopt : as_fixnum(a << b);
    case Same:
      return boolean(a == b);
    case Less:
      return boolean(a < b);
    case Greater:
      return boolean(a > b);
    case AtMost:
      return boolean(a <= b);
    case AtLeast:
      return boolean(a >= b);
    default:
      return {};
  }
}

}  // namespace

std::optional<Value> fold(Opcode opcode, std::span<Node* const> operands) {
  if (!std::ranges::all_of(operands, is_unique)) return {};
  if (operands.size() == 1) return fold_unary(opcode, operands[0]);
  if (operands.size() != 2) return {};
  const Node *a = operands[0], *b = operands[1];
  if (opcode == Eq && a->is_immediate() && b->is_immediate()) return boolean(a->value == b->value);
  if (!std::ranges::all_of(operands, is_fixnum_constant)) return {};
  return fold_fixnums(opcode, fixnum_value(a->value), fixnum_value(b->value));
}

std::optional<Value> fold_power(std::span<Node* const> operands) {
  if (operands.size() != 2 || !std::ranges::all_of(operands, is_fixnum_constant)) return {};
  const int64_t base = fixnum_value(operands[0]->value), exponent = fixnum_value(operands[1]->value);
  if (exponent < 0 || exponent >= kFixnumBits) return {};
  std::optional<Value> power = fixnum(1);
  for (int i = 0; i < exponent && power; ++i) power = fold_fixnums(Multiply, fixnum_value(*power), base);
  return power;
}

}  // namespace jackdaw::vm
