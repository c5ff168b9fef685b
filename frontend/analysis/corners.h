// The corners of a loop nest's domain, in closed form.
//
// Conditions, minima, maxima and selections cut the domain into convex pieces, on each of which an index is linear in
// every variable. It is then extreme where a variable meets one of its bounds, so substituting each bound in turn
// leaves a few candidates that depend only on parameters. With unit coefficients these are integer points that the
// loops really reach.
#pragma once

#include "frontend/analysis/index_forms.h"

namespace mdh::analysis {

struct Polytope {
  std::vector<Var> variables = {};
  std::vector<Polynomial> constraints = {}; ///< None is negative.
  std::vector<Expr> conditions = {};
};

/// Both ends are extremes of `Index`, in the wrong order, where the domain is empty.
struct Extremes {
  Expr lowest, highest;
};

/// The extremes of each of `values`, named in `setup`. None if a value or the domain is not piecewise affine, or if
/// there are too many corners. Nothing may read memory or trap.
std::optional<std::vector<Extremes>> extremesIn(const Polytope& domain, const std::vector<Polynomial>& values,
                                                Setup& setup, IndexForms& forms);

} // namespace mdh::analysis
