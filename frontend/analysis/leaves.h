// Makes homs of statements that run at each point of one domain.
#pragma once

#include "frontend/analysis/domains.h"
#include "frontend/analysis/memory.h"
#include "ir/half.h"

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
  std::optional<Operator> user = {};
  std::vector<Var> members =
      {};              ///< The further ones of a user's operator. Each has an entry of its own, for its target.
  bool isScan = false; ///< The variable stands for the running value, unless there are bins.
  std::optional<Dimension> bins = {};
  std::optional<ir::HalfFormat> half = {}; ///< The target holds the bits of one, and the accumulator is a float.

  Expr start() const; ///< The target's value, in the accumulator's type.
  Stmt setTo(const Expr& value) const;
};
using Results = std::unordered_map<Var, Carried>;

/// The results that the block updates, in order.
std::vector<Var> resultsIn(const Block& block);

std::vector<Var> componentsOf(const Var& result, const Results& results);
/// Results of one kind can share a hom: they reduce the same dimensions, and all or none are scatters.
struct Kind {
  std::vector<bool> reduced = {};
  bool scatters = false;
  bool operator==(const Kind&) const = default;
};
Kind kindOf(const Carried& result, const Domain& domain);

/// The updates of the results that `keeps` names, the stores if wanted, and what they need.
Block sliceOf(const Block& block, const Results& results, const std::function<bool(const Var&)>& keeps,
              bool keepsStores);

/// One hom for each kind of result. An accumulator whose target is a variable is left for the caller to start and to
/// finish. Adds to `displaced` the views whose loads now run ahead of a store.
std::vector<Hom> homsFor(const Block& original, const Domain& domain, const Results& results,
                         const ArgumentBuffers& buffers, BufferSet& displaced);

/// The number of a point among those that share a result, in iteration order, as an `I64`.
Expr positionOfReducedPoint(const Hom& hom);

/// A copy whose variables are its own, with `loops` substituted and its subscripts in normal form.
Hom finalized(const Hom& hom, const Substitution& loops);

} // namespace mdh::analysis
