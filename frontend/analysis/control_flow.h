// Gives C's control flow the most regular form that it has: only `For`, `If` and `Select` are analysed exactly.
#pragma once

#include "frontend/analysis/program.h"

namespace mdh::analysis {

/// The body with `If`s in place of its exits to `label` if that needs no flags or copies, and in a `Scope` otherwise.
Block scoped(const Label& label, Block body);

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
};

struct BuiltLoop {
  Block statements;
  ChainLoop description;
};

/// Makes a `For` of a loop whose trips can be counted beforehand. `Require` statements then state what the count
/// assumes about wrap-around.
BuiltLoop buildLoop(Program& program, SourceLoop loop);

} // namespace mdh::analysis
