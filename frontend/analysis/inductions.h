// Variables that each iteration of a loop moves by the same amount.
#pragma once

#include "frontend/analysis/program.h"

namespace mdh::analysis {

inline Expr toIndex(const Expr& value) { return cast(Scalar::Index, value); }

/// `variable += amount`, or `-=`.
struct Induction {
  Var variable;
  Expr amount;
  bool subtracts = false;
  bool cannotWrap = false; ///< Overflow is undefined.
};

std::optional<Induction> inductionOf(const Stmt& stmt, bool signedOverflowWraps);
Expr stepOf(const Induction& induction);  ///< An `Index`, with its sign.
bool mayWrap(const Induction& induction); ///< Before an `Index` would.

struct Advance {
  Var variable;
  Expr amount; ///< An `Index`, harmless to evaluate before the block.
};

/// The pointers and `int`s from outside the block that it moves by an amount which uses nothing in `changing`.
std::vector<Advance> advancesIn(const Block& block, const VarSet& changing, bool signedOverflowWraps);

} // namespace mdh::analysis
