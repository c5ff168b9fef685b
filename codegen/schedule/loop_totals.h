// Reductions in the loops of a scalar function.
#pragma once

#include "codegen/schedule/arithmetic.h"
#include "ir/nest.h"

#include <optional>

namespace mdh::codegen {

struct LoopTotals {
  struct Total {
    Var variable;
    ir::Combine op = ir::Combine::Add;
  };
  Block body; ///< The totals occur only in `Update` statements.
  std::vector<Total> totals;
};

/// None unless every iteration runs, and they share no variables but those that they update with one built-in operator
/// each.
std::optional<LoopTotals> totalsOf(const Block& body);

} // namespace mdh::codegen
