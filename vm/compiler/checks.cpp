// Drops the checks of a record's type that an earlier instruction has made.
//
// What is known flows forwards, and along jumps forwards. The target of any other jump starts knowing
// nothing.
#include <map>
#include <optional>

#include "vm/compiler/passes.hpp"

namespace jackdaw::vm {
namespace {

// More would cost time, and seldom save a check.
constexpr size_t kMostFacts = 8;

// The type of the record in each register.
using Facts = std::map<int, const Global*>;

const Global* record_type_of(const Draft& draft) {
  const auto* type = std::get_if<link_to::Contents>(&draft.k);
  return type && draft.b < kTrackedRegisters ? type->global : nullptr;
}

void learn(Facts& facts, const Draft& draft) {
  if (record_type_of(draft) && facts.size() < kMostFacts) facts[draft.b] = record_type_of(draft);
}

void meet(std::optional<Facts>& facts, const Facts& others) {
  if (!facts) facts = others;
  std::erase_if(*facts, [&](const auto& fact) {
    return !others.contains(fact.first) || others.at(fact.first) != fact.second;
  });
}

}  // namespace

void drop_repeated_checks(Assembly& assembly) {
  std::vector<Draft>& drafts = assembly.drafts;
  std::map<size_t, std::optional<Facts>> arriving;
  for (const Draft& draft : drafts) {
    const auto* label = std::get_if<link_to::Label>(&draft.k);
    if (label && draft.variant.opcode == Opcode::Loop) arriving[assembly.labels[label->label]] = Facts{};
  }
  std::optional<Facts> facts;  // none where no path has arrived
  for (size_t i = 0; i < drafts.size(); ++i) {
    if (!arriving.empty() && arriving.begin()->first == i) meet(facts, *arriving.extract(i).mapped());
    Draft& draft = drafts[i];
    const Opcode opcode = draft.variant.opcode;
    if (!facts || opcode == Opcode::Entry) facts = Facts{};
    const auto flow_to = [&](int label, const Facts& known) {
      if (assembly.labels[label] > i) meet(arriving[assembly.labels[label]], known);
    };

    if (opcode == Opcode::RecordRef && facts->contains(draft.b) &&
        facts->at(draft.b) == record_type_of(draft)) {
      draft.variant = {Opcode::Slot};
      draft.k = static_cast<Value>(draft.b);
    }
    if (info(opcode).shape == Shape::Test) {
      Facts if_taken = *facts;
      if (opcode == Opcode::IsRecord) learn(if_taken, draft);
      flow_to(draft.target, if_taken);
    }
    if (opcode == Opcode::RecordRef || opcode == Opcode::RecordSet || opcode == Opcode::NotIsRecord)
      learn(*facts, draft);
    if (opcode == Opcode::Jump) flow_to(std::get<link_to::Label>(draft.k).label, *facts);
    const bool calls = opcode == Opcode::Call || opcode == Opcode::CallKnown;
    std::erase_if(*facts, [&](const auto& fact) {
      return (draft.writes & register_bit(fact.first)) || (calls && fact.first >= draft.a - 1);
    });
    if (info(opcode).shape == Shape::Transfer) facts.reset();
  }
}

}  // namespace jackdaw::vm
