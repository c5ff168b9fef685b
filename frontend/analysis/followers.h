// What is assigned beside a `min` or `max`, as in `if (e < best) { best = e; at[i] = label[j]; }`.
//
// Each win overwrites all that earlier ones assigned, so only the last one matters. The reduction carries the winner's
// position, and `finish` replays the assignments there. They thus read no memory that the program would not.
#pragma once

#include "frontend/analysis/leaves.h"

namespace mdh::analysis {

/// The win that this statement marks, if it marks one: `If{win.marker, {update, followers...}}`.
const Carried::Win* winOf(const Stmt& stmt, const Results& results);
/// The variables that follow a result which one of the loops down to `level` carries.
VarSet followersIn(const Block& block, const Results& results, std::size_t level);

/// Makes an accumulator of the result, and moves its followers from the body to `finish`.
void addFollowed(Hom& hom, const Var& variable, const Results& results, const Substitution& loops);

} // namespace mdh::analysis
