// Variables that each iteration of a loop moves by the same amount.
#pragma once

#include "frontend/analysis/program.h"

namespace mdh::analysis {

/// The integer as an `Index`, with the conversion moved inside signed arithmetic. Needs overflow to be undefined.
Expr exactIndex(const Expr& integer);

struct Advance {
  Var variable;
  Expr amount; ///< An `Index`, harmless to evaluate before the block.
};

/// The pointers and `int`s from outside the block that it moves by an amount which uses nothing in `changing`.
std::vector<Advance> advancesIn(const Block& block, const VarSet& changing, bool signedOverflowWraps);

} // namespace mdh::analysis
