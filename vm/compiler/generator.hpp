// The code generator.
//
// Registers are handed out like a stack, so a callee's frame starts at the first free one. An expression
// writes its target register only as its last act, which lets a tail call compute an argument straight into
// place.
#pragma once

#include <span>

#include "vm/compiler/passes.hpp"

namespace jackdaw::vm {

// The last operand of an instruction.
struct Last {
  Operand k;
  bool constant = true;
  uint64_t other_reads = 0;
};

class Generator {
 public:
  Assembly run(const std::vector<Function*>&);

 private:
  // A target is a register, or one of these.
  static constexpr int kReturn = -1, kDiscard = -2;

  static Last in_register(int reg) { return {static_cast<Value>(reg), false}; }

  // Frees the registers that were reserved while it lived.
  class Temporaries {
   public:
    explicit Temporaries(Generator& generator) : top_(generator.top_), saved_(top_) {}
    Temporaries(const Temporaries&) = delete;
    ~Temporaries() { top_ = saved_; }

   private:
    int& top_;
    int saved_;
  };

  // generator.cpp: instructions, operands and expressions.
  Draft& emit(Opcode, const Last& = {});
  Draft& emit_result(Opcode, int reg, const Last& = {});
  void locate(const Node* node) { where_ = node->where.file ? node->where : where_; }
  void check_registers() const;
  int reserve();
  int new_label();
  void place(int label);
  void jump(int label);
  void deliver(const Last&, int target);
  template <class Emit>
  void compute(int target, Emit emit_into);
  int register_of(const Node*) const;
  int operand(const Node*);
  Last last_operand(const Node*);
  void expression(const Node*, int target);
  void variable(const Variable*, int target);
  void global(const Node*, int target);
  void conditional(const Node*, int target);
  void disjunction(const Node*, int target);
  void branch(const Node*, bool when, int label);
  void branch_on(int reg, bool when, int label);
  void assignment(const Node*);
  void primitive(const Node*, int target);
  Draft& emit_primitive(const Node*, int result);
  void make(const Node*, int reg);
  void native(const Node*, int reg);

  // procedures.cpp: procedures, blocks and calls.
  int entry_label(Function*);
  Node* require(Global&);
  void procedure(Function*);
  void box_parameters(const Node* clause);
  void closure(Function*, int reg);
  int frame_register(const Variable*) const;
  int source_of(const Variable*) const;
  void step(const Node*);
  void fix(const Node*);
  void load_before_loop(const Node* fix);
  void block(const Node*, int target);
  void call(const Node*, int target);
  void tail_call(const Node*, const Node* known_clause, const Function* known);
  void assign(std::span<Node* const> values, int first);
  uint64_t reads(const Node*, int& budget, bool& calls) const;

  Assembly out_;
  Draft unreachable_;  // takes the instructions that nothing could run
  const Function* function_ = nullptr;
  std::vector<std::pair<const Variable*, int>> loaded_;  // free variables in registers, for the loops in hand
  Location where_;
  int top_ = 0;  // the first free register
  bool is_reachable_ = true;
  std::vector<bool> is_label_used_;
  size_t last_label_at_ = 0;
};

// Calls `emit_into` with a register, and sends what it leaves there to the target.
template <class Emit>
void Generator::compute(int target, Emit emit_into) {
  const Temporaries temporaries(*this);
  const int reg = target >= 0 ? target : reserve();
  emit_into(reg);
  deliver(in_register(reg), target);
}

}  // namespace jackdaw::vm
