// Polynomials over `Index` expressions: the normal form in which subscripts are compared and taken apart.
#pragma once

#include "ir/walk.h"

#include <optional>
#include <vector>

namespace mdh::ir {

/// A sum of terms, each an integer times a product of atoms. An atom is any `Index` expression other than a constant,
/// sum, difference, negation or product. Terms keep the order in which they first appear, so output is repeatable.
/// Coefficients wrap at 64 bits, as `Index` does.
class Polynomial {
public:
  struct Term {
    std::int64_t coefficient = 0;
    std::vector<Expr> atoms;
  };

  Polynomial() = default;
  /// A product that would expand to more than `maxTerms` terms stays one atom.
  explicit Polynomial(const Expr& expr);
  explicit Polynomial(std::int64_t constant);
  explicit Polynomial(std::vector<Term> terms);
  static constexpr std::size_t maxTerms = 256;

  const std::vector<Term>& terms() const { return terms_; } ///< None has a zero coefficient, and no two share atoms.
  bool isZero() const { return terms_.empty(); }
  std::optional<std::int64_t> asConstant() const;
  Expr toExpr() const;

  /// `c` such that this is `c * variable + rest`, where neither `c` nor `rest` uses the variable. None if there is no
  /// such form.
  std::optional<Polynomial> coefficientOf(const Var& variable) const;
  Polynomial withoutTermsUsing(const VarSet& variables) const;

  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator-(const Polynomial& other) const;
  Polynomial operator*(const Polynomial& other) const;
  bool operator==(const Polynomial& other) const { return (*this - other).isZero(); }

private:
  void add(std::vector<Term> terms);

  std::vector<Term> terms_;
};

} // namespace mdh::ir
