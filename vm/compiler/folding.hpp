// The values of calls whose operands are constants, where they are immediates and easy to find.
#pragma once

#include <optional>
#include <span>

#include "vm/expander/tree.hpp"

namespace jackdaw::vm {

std::optional<Value> fold(Opcode, std::span<Node* const> operands);
std::optional<Value> fold_power(std::span<Node* const> operands);

}  // namespace jackdaw::vm
