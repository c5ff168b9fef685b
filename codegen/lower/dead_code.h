// Which variables a block needs. A variable may be declared more than once, as happens where lowering repeats a
// scalar function for whole and for edge tiles.
#pragma once

#include "ir/stmt.h"

namespace mdh::codegen {

/// Drops each `Let` that nothing uses, and each `If` and `For` that is left empty.
ir::Block removeDeadCode(const ir::Block& block);

/// The variables that the block uses and does not declare, in order of appearance.
std::vector<ir::Var> freeVariables(const ir::Block& block);

} // namespace mdh::codegen
