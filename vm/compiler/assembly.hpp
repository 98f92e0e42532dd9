// Instructions before they have addresses: what the generator hands to the linker.
#pragma once

#include <variant>
#include <vector>

#include "vm/expander/tree.hpp"

namespace jackdaw::vm {

// What an instruction's `k` may stand for, besides a plain word.
namespace link_to {
struct Label {
  int label;
};  // in the same frame
struct Body {
  const Node* clause;
};  // of a known procedure
struct Box {
  Global* global;
};
struct Contents {
  Global* global;
};  // of a static variable's box: a pinned object
struct Pinned {
  const Syntax* datum;
};  // a symbol
struct Constant {
  const Syntax* datum;
};  // the address of the slot that holds it
struct Closure {
  const Function* function;
};  // likewise, for a static procedure
struct List {
  std::vector<int32_t> registers;
};  // a negative one is a slot of the running procedure
struct Code {};
}  // namespace link_to

using Operand =
    std::variant<Value, link_to::Label, link_to::Body, link_to::Box, link_to::Contents, link_to::Pinned,
                 link_to::Constant, link_to::Closure, link_to::List, link_to::Code>;

constexpr uint64_t register_bit(int reg) { return reg < kTrackedRegisters ? uint64_t{1} << reg : 0; }

// The bits of `count` registers from `first` on.
constexpr uint64_t register_bits(int first, int count) {
  return register_bit(first + count) - register_bit(first);
}

struct Draft {
  int k_register() const { return static_cast<int>(std::get<Value>(k)); }
  uint64_t reads() const {
    return other_reads | (reads_a ? register_bit(a) : 0) | (reads_b ? register_bit(b) : 0) |
           (variant.constant ? 0 : register_bit(k_register()));
  }
  bool compares_with_constant(int reg) const {
    return (variant == Variant{Opcode::Eq, true} || variant == Variant{Opcode::NotEq, true}) && b == reg;
  }

  // Where in the same frame it may jump, or -1.
  int label() const {
    if (const auto* jump = std::get_if<link_to::Label>(&k)) return jump->label;
    return info(variant.opcode).shape == Shape::Test ? target : -1;
  }
  void set_label(int label) { (target >= 0 ? target : std::get<link_to::Label>(k).label) = label; }

  // An instruction that reads only `k`.
  void become(Variant other, Operand operand) {
    variant = other, k = std::move(operand), target = -1;
    reads_a = reads_b = false;
  }
  void remove() { is_removed = true; }

  Variant variant;
  bool reads_a = false, reads_b = false;
  bool is_removed = false;  // until drop_removed
  int32_t a = 0, b = 0, c = 0;
  int target = -1;  // a label: `c` becomes the distance to it
  int32_t registers = 0;
  Operand k = Value{0};

  uint64_t other_reads = 0, writes = 0;  // the first: of arguments and listed registers
  uint64_t live_before = 0, live_after = 0;
  const char* operation = nullptr;
  const Function* function = nullptr;
  Location where = {};
};

// A chain of tests of one register, whose first has become a Switch. All are indices of instructions.
struct Chain {
  struct Test {
    size_t at, if_equal;
  };

  int size_bits() const { return std::bit_width(2 * tests.size()); }

  std::vector<Test> tests;
  size_t otherwise;
};

struct Assembly {
  std::vector<Draft> drafts;
  std::vector<size_t> labels;  // the index of the instruction at each
  std::vector<Chain> chains;
  std::vector<Function*> functions;
  std::unordered_map<const Function*, int> entries;  // the label of each one's first Entry
};

}  // namespace jackdaw::vm
