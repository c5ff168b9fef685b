// Makes homs of statements that run at each point of one domain.
#pragma once

#include "frontend/analysis/domains.h"
#include "frontend/analysis/legality.h"

namespace mdh::analysis {

/// What the `Update` statements with one result variable do.
struct Carried {
  Expr target; ///< A variable, or a load from a view or a temporary.
  Combine op = Combine::Add;
  TargetFacts facts;
  std::size_t level = 0; ///< The outermost that carries it.
  bool writesOnlyChanges = false;
  bool ownsTarget = false;     ///< The target is a temporary or a copy, which may be written at any time.
  bool keepsLastValue = false; ///< No reduction of the user's: the target takes the last update's first follower.
  /// An update with followers. The distribution sees it under `If{marker, ...}`, and so rewrites them like all code.
  struct Win {
    Var marker;
    bool lastTieWins = false;
  };
  std::vector<Win> wins = {};
  bool isHalf = false; ///< The target holds the bits of a half, and the accumulator is a float.

  Expr start() const; ///< The target's value, in the accumulator's type.
  Stmt setTo(const Expr& value) const;
};
using Results = std::unordered_map<Var, Carried>;

/// The results that the block updates, in order.
std::vector<Var> resultsIn(const Block& block);

/// One hom for each set of reduced dimensions. An accumulator whose target is a variable is left for the caller to
/// start and to finish. If there are several homs, the loads of all but the last run before the stores.
std::vector<Hom> homsFor(const Block& original, const Domain& domain, const Results& results);

/// The number of a point among those that share a result, in iteration order, as an `I64`.
Expr positionOfReducedPoint(const Hom& hom);

/// A copy whose variables are its own, with `loops` substituted and its subscripts in normal form.
Hom finalized(const Hom& hom, const Substitution& loops);

} // namespace mdh::analysis
