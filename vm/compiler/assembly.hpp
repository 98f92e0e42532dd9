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
  Variant variant;
  int32_t a = 0, b = 0, c = 0;
  Operand k = Value{0};
  int target = -1;  // a label: `c` becomes the distance to it

  uint64_t reads = 0, writes = 0;
  int32_t registers = 0;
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
