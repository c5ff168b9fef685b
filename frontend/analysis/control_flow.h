// Gives C's control flow the most regular form that it has: only `For`, `If` and `Select` are analysed exactly.
#pragma once

#include "frontend/analysis/program.h"

namespace mdh::analysis {

/// The body with `If`s in place of its exits to `label` if that needs no flags or copies, and in a `Scope` otherwise.
Block scoped(const Label& label, Block body);

/// `bytes / unit` for a power of two. Normalisation adds the guard that nothing remains. It knows the operation by its
/// form, a shift of an `Index`, which no user can write.
Expr inWholeUnits(const Expr& bytes, std::int64_t unit);

bool mayFallThrough(const Block& block);

/// The value of `result` after the block as one expression, if the block only computes it and is small.
Expr asExpression(const Block& block, const Expr& result);

/// `while (test, condition) { body; step; }`. An `Exit` to `end` leaves it.
struct SourceLoop {
  Location location;
  Block test;
  Expr condition;
  Block body, step;
  Label end;
  bool isWhile = false;
  bool isDeclared = false; ///< The directive gives it a slot.
  /// Whether to count the trips of the rarer forms of header even where that takes a guard against wrap-around.
  bool mayAddGuards = false;
};

struct BuiltLoop {
  Block statements;
  ChainLoop description;
};

/// Makes a `For` of a loop whose trips can be counted beforehand. `Require` statements then state what the count
/// assumes about wrap-around.
BuiltLoop buildLoop(Program& program, SourceLoop loop);

} // namespace mdh::analysis
