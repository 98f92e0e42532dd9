// Reuses what earlier instructions have found: loaded values, copies, and the outcomes of tests and checks.
//
// What is known flows forwards, and along jumps forwards. The target of any other jump starts knowing
// nothing, so a loop sees what another thread stores.
#include <algorithm>
#include <map>
#include <optional>

#include "vm/compiler/passes.hpp"

namespace jackdaw::vm {
namespace {

using enum Opcode;

// More would cost time, and seldom save an instruction.
constexpr size_t kMostFacts = 16;

// An instruction, without where its result goes.
struct Expression {
  Variant variant;
  int32_t b = 0, c = 0;
  Value k = 0;
  size_t k_kind = 0;

  bool operator==(const Expression&) const = default;
};

constexpr int kHolds = -1, kFails = -2;

struct Fact {
  Expression expression;
  int value;           // the register that holds it; or for a test, one of those two
  uint64_t registers;  // a write to any of these ends it

  bool operator==(const Fact&) const = default;
};

bool is_path(Opcode opcode) { return opcode >= Car && opcode <= Cddr; }
bool is_load(Opcode opcode) {
  return opcode == Unbox || opcode == RecordRef || opcode == VectorRef || is_path(opcode);
}

bool may_change(Opcode instruction, Opcode load) {
  switch (instruction) {
    case SetBox:
      return load == Unbox;
    case SetCar:
    case SetCdr:
      return is_path(load);
    case VectorSet:
      return load == VectorRef;
    case RecordSet:
      return load == RecordRef;
    case Call:
    case CallKnown:
    case Native:
      return is_load(load);
    default:
      return info(instruction).shape == Shape::Effect && is_load(load);
  }
}

bool is_repeatable(Opcode opcode) {
  return is_load(opcode) || opcode == Copy || opcode == Free || opcode == VectorLength ||
         opcode == StringLength || opcode == CharCode;
}

std::optional<Expression> expression_of(const Draft& draft) {
  Expression found{draft.variant, draft.b, draft.c, 0, draft.k.index()};
  if (const auto* word = std::get_if<Value>(&draft.k))
    found.k = *word;
  else if (const auto* box = std::get_if<link_to::Box>(&draft.k))
    found.k = from_address(box->global);
  else if (const auto* contents = std::get_if<link_to::Contents>(&draft.k))
    found.k = from_address(contents->global);
  else
    return {};
  if (draft.b >= kTrackedRegisters || (!draft.variant.constant && found.k >= kTrackedRegisters)) return {};
  if (info(draft.variant.opcode).shape == Shape::Test)
    found.variant.opcode = std::min(draft.variant.opcode, negated(draft.variant.opcode));
  return found;
}

// The test that the instruction makes of an operand before it goes on, if it makes one.
std::optional<Fact> check_in(const Draft& draft, Expression own) {
  const Opcode opcode = draft.variant.opcode;
  if (is_path(opcode))
    return Fact{{{IsPair, own.variant.constant}, 0, 0, own.k, own.k_kind}, kHolds, draft.reads()};
  if (opcode != RecordRef && opcode != RecordSet) return {};
  return Fact{{{IsRecord, own.variant.constant}, own.b, 0, own.k, own.k_kind}, kHolds, draft.reads()};
}

class Facts {
 public:
  std::optional<int> value_of(const Expression& expression) const {
    const auto found = std::ranges::find(facts_, expression, &Fact::expression);
    return found == facts_.end() ? std::nullopt : std::optional(found->value);
  }

  // The register that this one is a copy of, or itself.
  int original(int reg) const {
    for (const Fact& fact : facts_) {
      if (fact.value == reg && fact.expression.variant == Variant{Copy})
        return static_cast<int>(fact.expression.k);
    }
    return reg;
  }

  void learn(const Fact& fact) {
    if (facts_.size() == kMostFacts) facts_.erase(facts_.begin());
    facts_.push_back(fact);
  }

  void forget(uint64_t written, Opcode after) {
    std::erase_if(facts_, [&](const Fact& fact) {
      return (fact.registers & written) || may_change(after, fact.expression.variant.opcode);
    });
  }

  void meet(const Facts& others) {
    std::erase_if(facts_, [&](const Fact& fact) { return std::ranges::count(others.facts_, fact) == 0; });
  }

 private:
  std::vector<Fact> facts_;
};

void read_originals(Draft& draft, const Facts& facts) {
  if (draft.reads_a) draft.a = facts.original(draft.a);
  if (draft.reads_b) draft.b = facts.original(draft.b);
  if (!draft.variant.constant && draft.variant.opcode != Free)
    draft.k = static_cast<Value>(facts.original(draft.k_register()));
}

void become_copy(Draft& draft, int source) {
  draft.become({Copy}, static_cast<Value>(source));
  draft.b = draft.c = 0;
}

void drop_record_check(Draft& draft) {
  if (draft.variant.opcode == RecordRef) return draft.become({Slot}, static_cast<Value>(draft.b));
  if (draft.variant.opcode != RecordSet) return;
  draft.become({SetSlot}, static_cast<Value>(draft.a));
  draft.reads_b = true;
}

// For any instruction but a test.
void run_through(Draft& draft, Facts& facts) {
  const Opcode opcode = draft.variant.opcode;
  std::optional<Expression> expression = expression_of(draft);
  uint64_t checked = 0;  // the registers that its check names, even if that is dropped
  if (expression) {
    const std::optional<int> holder = is_repeatable(opcode) ? facts.value_of(*expression) : std::nullopt;
    if (holder == draft.a || (draft.variant == Variant{Copy} && draft.k_register() == draft.a))
      return draft.remove();
    if (holder && opcode != Copy) {
      become_copy(draft, *holder);
      expression = expression_of(draft);
    } else if (const std::optional<Fact> check = check_in(draft, *expression)) {
      checked = draft.reads();
      if (facts.value_of(check->expression) == kHolds)
        drop_record_check(draft);
      else
        facts.learn(*check);
    }
  }
  const bool calls = opcode == Call || opcode == CallKnown;
  facts.forget(draft.writes | (calls ? -register_bit(draft.a - 1) : 0), opcode);
  if (expression && opcode == SetBox)
    facts.learn(
        {{{Unbox, draft.variant.constant}, 0, 0, expression->k, expression->k_kind}, draft.b, draft.reads()});
  const uint64_t reads = draft.reads() | checked;
  if (expression && is_repeatable(opcode) && draft.writes && !(draft.writes & reads))
    facts.learn({*expression, draft.a, reads | draft.writes});
}

}  // namespace

void reuse_values(Assembly& assembly) {
  std::vector<Draft>& drafts = assembly.drafts;
  std::map<size_t, Facts> arriving;
  for (const Draft& draft : drafts) {
    if (draft.variant.opcode == Loop && draft.label() >= 0) arriving[assembly.labels[draft.label()]];
  }
  std::optional<Facts> facts;  // none where no path has arrived
  for (size_t i = 0; i < drafts.size(); ++i) {
    if (!arriving.empty() && arriving.begin()->first == i) {
      Facts others = std::move(arriving.extract(i).mapped());
      if (facts) others.meet(*facts);
      facts = std::move(others);
    }
    Draft& draft = drafts[i];
    if (draft.variant.opcode == Entry) facts.emplace();
    if (!facts) {
      draft.remove();
      continue;
    }
    const auto flow = [&](Facts&& known) {
      const auto [found, is_first] = arriving.try_emplace(assembly.labels[draft.label()], std::move(known));
      if (!is_first) found->second.meet(known);  // NOLINT(bugprone-use-after-move): it was not taken
    };

    read_originals(draft, *facts);
    if (info(draft.variant.opcode).shape == Shape::Test) {
      std::optional<Expression> test = expression_of(draft);
      if (test && test->variant.opcode == Equal) test.reset();  // a store may change its outcome
      const bool is_negated = is_negation(draft.variant.opcode);
      const int if_taken = is_negated ? kFails : kHolds, otherwise = is_negated ? kHolds : kFails;
      const std::optional<int> outcome = test ? facts->value_of(*test) : std::nullopt;
      if (outcome == if_taken) {
        draft.become({Jump, true}, link_to::Label{draft.target});
      } else if (outcome) {
        draft.remove();
      } else {
        Facts taken = *facts;
        if (test) taken.learn({*test, if_taken, draft.reads()});
        if (test) facts->learn({*test, otherwise, draft.reads()});
        flow(std::move(taken));
      }
    } else {
      run_through(draft, *facts);
    }
    if (draft.variant.opcode == Jump) flow(std::move(*facts));
    if (info(draft.variant.opcode).shape == Shape::Transfer) facts.reset();
  }
  drop_removed(assembly);
}

}  // namespace jackdaw::vm
