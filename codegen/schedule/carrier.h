// How a user's result is carried while it is incomplete.
#pragma once

#include "codegen/schedule/reduction.h"

namespace mdh::codegen {

/// Signed sums are unsigned, since their parts may wrap. `&&` and `||` have a third state, "no term yet", in which a
/// start value such as 5 must stay 5. `fmin` needs to know of any term only where its start value may be NaN, and then
/// in a reduction of its own, since +inf is a term too. Scans and scatters combine their start values like terms, so
/// for them those three are an operator with a flag, and a monoid whose identity is NaN.
class Carrier {
public:
  Carrier(const ir::Accumulator& result, const Block& init);

  Block lift(const ir::Update& update) const;
  /// The result's variables in terms of the components.
  Values running() const;
  /// The start value, once `init` has run.
  Values start() const;
  /// Joins the start value with the reduced terms, and leaves the outcome in the result's variables and targets.
  /// `parts` is zero where the hom has no terms.
  void conclude(Block& block, bool isReadLater, const Expr& parts) const;

  Reduction reduction;
  std::optional<Reduction> sawNumber;

private:
  bool isLogical() const;
  bool startsAsNumber(const Block& init) const;
  Expr hasTerms() const;
  std::vector<ir::Scalar> types() const;
  Values startsOfUser() const;
  Block join(const Values& start, const Expr& parts, const Reduction::Sink& sink) const;

  const ir::Accumulator& result_;
  ir::Scalar scalar_;
};

} // namespace mdh::codegen
