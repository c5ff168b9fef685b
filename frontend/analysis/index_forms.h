// From C's integer arithmetic to polynomials over the integers.
#pragma once

#include "frontend/analysis/setup.h"

namespace mdh::analysis {

/// Signed arithmetic cannot overflow and 64-bit arithmetic wraps as `Index` does, so a conversion to `Index` moves
/// inside both. Narrower unsigned arithmetic equals its polynomial only while that stays within the type.
class IndexForms {
public:
  IndexForms(Setup& setup, bool signedOverflowWraps) : setup_(setup), signedOverflowWraps_(signedOverflowWraps) {}

  void addLoop(const Var& variable) { loops_.insert(lastLoop_ = variable); }
  /// The first counter of a loop is the one that its condition tests.
  void addCounter(const Var& variable, const Expr& value) {
    counters_[variable] = value;
    counterOfLoop_.emplace(lastLoop_, value);
  }
  Expr counterOf(const Var& loop) const { return counterOfLoop_.contains(loop) ? counterOfLoop_.at(loop) : Expr(); }
  bool isLoop(const Var& variable) const { return loops_.contains(variable); }
  bool followsLoops(const Var& variable) const { return isLoop(variable) || counters_.contains(variable); }

  /// The integer as an `Index` in normal form. If `assumptions` is given, the result may rely on conditions that are
  /// added to it.
  Expr normalize(const Expr& integer, std::vector<Expr>* assumptions = nullptr);

  /// Whether each term is uniform but for at most one loop variable.
  bool isAffine(const Polynomial& polynomial) const;
  /// Polynomials that are all non-negative exactly if the comparison holds. None if it is no comparison of integers.
  std::optional<std::vector<Polynomial>> constraintsOf(const Expr& comparison);
  /// Likewise for `begin <= variable < end`.
  static std::vector<Polynomial> constraintsOf(const Var& variable, const Expr& begin, const Expr& end);

private:
  bool isCounter(const Expr& conversion) const;
  Expr exact(const Expr& integer, std::vector<Expr>* assumptions);
  Expr arithmetic(const Expr& integer, const std::function<Expr(const Expr&)>& convert);
  Expr wrapping(const Expr& integer, std::vector<Expr>* assumptions);
  Expr modular(const Expr& integer, int bytes, std::vector<Expr>& assumptions);
  Expr factor(const Expr& index);

  Setup& setup_;
  bool signedOverflowWraps_;
  VarSet loops_;
  Var lastLoop_;
  Substitution counters_, counterOfLoop_;
  std::vector<std::pair<Polynomial, Expr>> namedSums_;
};

} // namespace mdh::analysis
