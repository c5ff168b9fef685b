// The monoids in which kernels carry results while they are incomplete.
#pragma once

#include "codegen/schedule/arithmetic.h"
#include "ir/nest.h"

#include <functional>

namespace mdh::codegen {

using Values = std::vector<Expr>;

/// With a built-in `op` it commutes, and any further components follow the winner of a `Min` or `Max`. A user's
/// operator becomes a monoid through a last component that says whether the others hold a value.
struct Reduction {
  ir::Combine op = ir::Combine::Add;
  std::vector<Var> components;
  std::optional<ir::Operator> user = {};
  /// For each component, scratch that holds unfinished values: [part][concatenated dimensions], or [part][bins].
  std::vector<Buffer> partials = {};
  /// Not zero for a scan, whose body reads the components; see `ir::scanLevelsOf`. A scan does not start from the
  /// identity, but from `starts` combined with the `totals` of the parts before its own.
  int scanLevel = 0;
  Values starts = {};
  std::vector<Buffer> totals = {};
  /// Like one part of `partials` and of `totals`: what the terms of a piece and of those before it come to.
  std::vector<Buffer> carried = {}, carriedTotals = {};

  bool isOrdered() const { return user || scanLevel > 0; }
  bool isExact() const; ///< No way of cutting the terms changes a bit of the result.
  Values identity() const;
  Expr isIdentity(const Values& values) const;
  /// A user's values as components, and back.
  Values lifted(Values values) const;
  Values lowered(Values values, const std::vector<ir::Scalar>& types) const;

  using Sink = std::function<Block(const Values&)>;
  /// Hands the components of `sofar ⊛ next` to `sink`, which may store them one by one over either operand.
  Block merge(const Values& sofar, const Values& next, const Sink& sink) const;
};

/// A reduction into the elements that its updates pick.
struct Scatter {
  Reduction reduction;
  ir::Dimension bins;
  Values targets; ///< For each of the user's components, a load in terms of the bins' index.
  bool writesOnlyChanges = false;
  bool isScan = false; ///< The body loads running values from the targets.

  bool isOrdered() const { return isScan || reduction.user; }
  Values targetsAt(const Expr& bin) const;
  Block mergeIntoTargets(const Expr& bin, const Values& next) const;
};

/// By their bits: a product may turn 0.0 into -0.0, and a NaN that stays is no change.
Expr differ(const Expr& one, const Expr& other);

inline ir::Stmt storeTo(const Expr& element, const Expr& value) {
  return ir::Store{element.as<ir::Load>()->buffer, element.operands(), value};
}
Block storeAll(const Values& elements, const Values& values);
Values elementsOf(const std::vector<Buffer>& buffers, const Values& subscripts);
/// Merges `next` into the elements that hold a reduction's components; it comes after them, or else before.
Block mergeInto(const Reduction& reduction, const Values& elements, const Values& next);
Block mergeBefore(const Reduction& reduction, const Values& earlier, const Values& elements);

/// The term of a form's update, with its further components.
Values termsOf(const ir::Update& update);
ir::Update updateOf(const Reduction& reduction, const Values& terms, const Expr& bin = {});

} // namespace mdh::codegen
