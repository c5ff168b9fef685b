// Loops within a scalar function whose iterations may run side by side, such as the three along a row of a softmax.
#pragma once

#include "codegen/schedule/form.h"
#include "codegen/schedule/loop_totals.h"

#include <optional>

namespace mdh::codegen {

/// A loop whose iterations share no memory either.
struct ParallelLoop : LoopTotals {
  std::vector<Expr> contiguous = {}; ///< The elements that lie side by side in neighbouring iterations.
  bool gathers = false;              ///< Much of what it reads is loaded lane by lane.
};

/// None unless the loop is parallel, and gains from lanes.
std::optional<ParallelLoop> parallelLoopOf(const ir::For& loop, const Form& form);

/// The outermost such loops of a block.
std::vector<const ir::For*> parallelLoopsIn(const Block& block, const Form& form);

} // namespace mdh::codegen
