// Lays an Assembly out in a Code object: makes the constants, and picks handlers.
//
// Everything is allocated before anything that the compiler remembers is changed, so running out of memory
// here leaves the compiler as it was.
#include <algorithm>
#include <cstring>
#include <unordered_set>
#include <utility>

#include "vm/compiler/passes.hpp"
#include "vm/reader/reader.hpp"
#include "vm/runtime/collections.hpp"
#include "vm/runtime/text.hpp"

namespace jackdaw::vm {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

class Linker {
 public:
  Linker(Thread& t, Assembly& assembly)
      : t_(t), in_(assembly), drafts_(assembly.drafts), constants_(t), code_(t, 0) {}

  Value run() {
    for (const Chain& chain : in_.chains) data_.append(sizeof(Case) << chain.size_bits(), '\0');
    size_t registers = 0;
    for (const Draft& draft : drafts_) {
      gather(draft);
      registers = std::max<size_t>(registers, draft.registers + 1);
      t_.let_pause();
    }
    const size_t result = closure_slot(in_.functions[0]);
    code_ = t_.allocate_pinned(Type::Code, constants_.size(),
                               drafts_.size() * (sizeof(Instruction) + sizeof(Site)) +
                                   calls_.size() * sizeof(InlinedCall) + data_.size());
    instructions_ = static_cast<Instruction*>(jd_raw(object_of(code_)));
    sites_ = reinterpret_cast<Site*>(instructions_ + drafts_.size());
    Held::reserve(t_, boxes_.size() + in_.functions.size());
    t_.runtime.allow_frames(registers);
    commit();
    return constants_[result];
  }

 private:
  struct BoxSlots {
    size_t box;
    size_t holder;               // the box, or an ephemeron on it
    size_t contents = SIZE_MAX;  // what to put in a new box
  };

  InlinedCall* calls() const { return reinterpret_cast<InlinedCall*>(sites_ + drafts_.size()); }
  char* data() const { return reinterpret_cast<char*>(calls() + calls_.size()); }

  size_t add_constant(Value value) {
    constants_.push(value);
    return constants_.size() - 1;
  }

  size_t datum_slot(const Syntax* datum) {
    if (datum->is_identifier()) datum = symbols_.emplace(datum->text, datum).first->second;
    if (!data_slots_.contains(datum)) data_slots_[datum] = add_constant(to_datum(t_, datum));
    return data_slots_[datum];
  }

  size_t closure_slot(const Function* function) {
    if (!closures_.contains(function))
      closures_[function] = add_constant(t_.allocate(Type::Procedure, kFirstFreeVariable));
    return closures_[function];
  }

  void need_box(Global* global) {
    if (boxes_.contains(global)) return;
    Value box = global->held.get();
    if (is(box, Type::Ephemeron) && !jd_ephemeron_get(object_of(box), &box, nullptr)) box = 0;
    const size_t slot = add_constant(box);
    BoxSlots& found = boxes_[global] = {slot, slot};
    if (!box) {
      const Node* definition = global->definition;
      if (definition && definition->kind == Node::Kind::Lambda)
        found.contents = closure_slot(definition->function);
      else if (definition)
        found.contents = definition->datum ? datum_slot(definition->datum) : add_constant(definition->value);
      const Root name(t_, intern(t_, global->name));
      box = constants_[slot] = t_.allocate_pinned(Type::Box, 2);
      t_.store(box, 0, kUnbound);
      t_.store(box, 1, name);
    }
    if (global->is_weak && !global->defined) found.holder = add_constant(t_.ephemeron(box, kFalse));
  }

  void need_code(const Instruction* linked) {
    if (linked && codes_.insert(linked->site().code).second) add_constant(linked->site().code);
  }

  // The Code has copies of all its names and inlined calls, since it may outlive their arenas.
  void need_text(const char* text) {
    if (text && !texts_.contains(text)) texts_[text] = add_data(text, std::strlen(text));
  }

  void need_location(Location where) {
    for (;; where = where.inlined->call) {
      need_text(where.file);
      if (!where.inlined || !calls_.emplace(where.inlined, calls_.size()).second) return;
      need_text(where.inlined->procedure);
    }
  }

  const char* copy_of(const char* text) const { return text ? data() + texts_.at(text) : nullptr; }
  Location copy_of(Location where) const {
    return {copy_of(where.file), where.line, where.inlined ? calls() + calls_.at(where.inlined) : nullptr};
  }

  static const char* name_of(const Function* function) {
    return function->lambda->datum ? function->lambda->datum->text.data() : "anonymous";
  }

  size_t add_data(const void* bytes, size_t size) {
    const size_t offset = data_.size();
    data_.append(static_cast<const char*>(bytes), size).append(4 - size % 4, '\0');
    return offset;
  }

  void gather(const Draft& draft) {
    need_text(name_of(draft.function));
    need_text(draft.operation);
    need_location(draft.where);
    std::visit(Overloaded{[&](const link_to::Box& k) { need_box(k.global); },
                          [&](const link_to::Contents& k) { need_box(k.global); },
                          [&](const link_to::Body& k) { need_code(k.clause->address); },
                          [&](const link_to::Pinned& k) { datum_slot(k.datum); },
                          [&](const link_to::Constant& k) { datum_slot(k.datum); },
                          [&](const link_to::Closure& k) { closure_slot(k.function); },
                          [&](const link_to::List& k) {
                            lists_[&k] = k.registers.empty()
                                             ? 0
                                             : add_data(k.registers.data(), 4 * k.registers.size());
                          },
                          [](const auto&) {}},
               draft.k);
  }

  Value resolve(const Operand& operand) {
    return std::visit(
        Overloaded{
            [&](Value k) { return k; },
            [&](const link_to::Label& k) { return from_address(instructions_ + in_.labels[k.label]); },
            [&](const link_to::Body& k) { return from_address(k.clause->address); },
            [&](const link_to::Box& k) { return constants_[boxes_[k.global].box]; },
            [&](const link_to::Contents& k) { return slots(constants_[boxes_[k.global].box])[0]; },
            [&](const link_to::Pinned& k) { return constants_[datum_slot(k.datum)]; },
            [&](const link_to::Constant& k) { return from_address(slots(code_) + datum_slot(k.datum)); },
            [&](const link_to::Closure& k) { return from_address(slots(code_) + closure_slot(k.function)); },
            [&](const link_to::List& k) { return from_address(data() + lists_[&k]); },
            [&](const link_to::Code&) { return Value{code_}; }},
        operand);
  }

  // Nothing here fails. The objects that instructions name are pinned, so pauses may come.
  void commit() {
    LongWork(t_, data_.size()), data_.copy(data(), data_.size());
    for (Function* function : in_.functions) {
      function->entry = instructions_ + in_.labels[in_.entries[function]];
      for (Node* clause : function->lambda->operands)
        clause->address = instructions_ + in_.labels[clause->label];
      if (function->global) function->code.set(t_, code_);
    }
    for (const auto& [function, slot] : closures_) {
      t_.store(constants_[slot], 0, from_address(function->entry));
      t_.store(constants_[slot], 1,
               in_.entries.contains(function) ? Value{code_} : function->entry->site().code);
    }
    for (const auto& [global, found] : boxes_) {
      global->held.set(t_, constants_[found.holder]);
      if (found.contents != SIZE_MAX) t_.store(constants_[found.box], 0, constants_[found.contents]);
      t_.let_pause();
    }
    for (size_t i = 0; i < constants_.size(); ++i, t_.let_pause()) t_.store(code_, i, constants_[i]);
    for (size_t i = 0; i < drafts_.size(); ++i, t_.let_pause()) write(i);

    const LongWork work(t_, 16 * drafts_.size());
    for (const auto& [call, index] : calls_)
      calls()[index] = {copy_of(call->procedure), call->line, copy_of(call->call)};
    auto* table = reinterpret_cast<Case*>(data());
    for (const Chain& chain : in_.chains) table = write_table(chain, table);
    for (size_t i = 0; i < drafts_.size(); ++i)
      instructions_[i].handler = handler_for(as_run(drafts_[i].variant), as_run(variant_after(i)));
  }

  void write(size_t i) {
    const Draft& draft = drafts_[i];
    const auto distance = [&](const void* to) {
      return static_cast<int32_t>(static_cast<const char*>(to) - reinterpret_cast<char*>(instructions_ + i));
    };
    const int32_t c = draft.target < 0 ? draft.c : distance(instructions_ + in_.labels[draft.target]);
    instructions_[i] = {nullptr, resolve(draft.k), draft.a, draft.b, c, distance(sites_ + i)};
    sites_[i] = {draft.live_before,
                 draft.live_after,
                 code_,
                 copy_of(draft.operation),
                 copy_of(name_of(draft.function)),
                 copy_of(draft.where),
                 draft.registers,
                 draft.function->lambda->where.line,
                 static_cast<uint32_t>(draft.function->lambda->where.depth())};
  }

  // Returns the table's end. Of two tests for one value, the first counts.
  Case* write_table(const Chain& chain, Case* table) {
    Instruction& head = instructions_[chain.tests[0].at];
    head.a = static_cast<int32_t>(from_address(table) - from_address(&head));
    head.c = chain.size_bits();
    Case* end = std::fill_n(table, size_t{1} << head.c, Case{kUnbound, instructions_ + chain.otherwise});
    for (const auto& [at, if_equal] : chain.tests) {
      Case& entry = table[find_case(table, head.c, instructions_[at].k)];
      if (entry.key == kUnbound) entry = {instructions_[at].k, instructions_ + if_equal};
    }
    return end;
  }

  // Whether arithmetic gives its result straight to more. Such a pair gains most from a shared handler.
  bool feeds_next(size_t i) const {
    const auto computes = [&](size_t at) {
      return at < drafts_.size() && drafts_[at].variant.opcode >= Opcode::Add &&
             drafts_[at].variant.opcode <= Opcode::Multiply;
    };
    return computes(i) && computes(i + 1) && (drafts_[i].writes & drafts_[i + 1].reads()) != 0;
  }

  Variant as_run(Variant variant) const {
    if (variant.opcode == Opcode::Return && t_.runtime.profiler && t_.runtime.profiler->samples_time)
      variant.opcode = Opcode::SampledReturn;
    return variant;
  }

  // The instruction to pair this one with: the one that runs next, unless a test jumps.
  Variant variant_after(size_t i) const {
    if (feeds_next(i + 1) && !feeds_next(i)) return {Opcode::Entry};
    const Opcode opcode = drafts_[i].variant.opcode;
    if (opcode == Opcode::Loop || opcode == Opcode::Jump || opcode == Opcode::CallKnown)
      i = (instructions_[i].k - from_address(instructions_)) / sizeof(Instruction);
    else
      ++i;
    return i < drafts_.size() ? drafts_[i].variant : Variant{Opcode::Entry};
  }

  Thread& t_;
  Assembly& in_;
  const std::vector<Draft>& drafts_;
  ValueStack constants_;
  Root code_;
  Instruction* instructions_ = nullptr;
  Site* sites_ = nullptr;
  std::string data_;  // tables, names and register lists

  std::unordered_map<std::string_view, const Syntax*> symbols_;
  std::unordered_map<const Syntax*, size_t> data_slots_;
  std::unordered_map<const Function*, size_t> closures_;
  std::unordered_map<const char*, size_t> texts_;
  std::unordered_map<const InlinedCall*, size_t> calls_;
  std::unordered_set<Value> codes_;
  std::unordered_map<const link_to::List*, size_t> lists_;
  std::unordered_map<Global*, BoxSlots> boxes_;
};

}  // namespace

Value link(Thread& t, Assembly& assembly) { return Linker(t, assembly).run(); }

}  // namespace jackdaw::vm
