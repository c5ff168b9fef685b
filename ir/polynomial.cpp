#include "ir/polynomial.h"

#include "ir/support.h"

#include <algorithm>
#include <limits>

namespace mdh::ir {
namespace {

/// Repeated squaring of one term doubles its atoms each time; a product of more stays one atom.
constexpr std::size_t maxDegree = 64;

std::int64_t wrappingSum(std::int64_t lhs, std::int64_t rhs) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(lhs) + static_cast<std::uint64_t>(rhs));
}

std::int64_t wrappingProduct(std::int64_t lhs, std::int64_t rhs) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(lhs) * static_cast<std::uint64_t>(rhs));
}

std::size_t degreeOf(const Polynomial& polynomial) {
  std::size_t degree = 0;
  for (const Polynomial::Term& term : polynomial.terms())
    degree = std::max(degree, term.atoms.size());
  return degree;
}

bool isWorthExpanding(const Polynomial& lhs, const Polynomial& rhs) {
  return lhs.terms().size() * rhs.terms().size() <= Polynomial::maxTerms && degreeOf(lhs) + degreeOf(rhs) <= maxDegree;
}

Polynomial atom(const Expr& expr) { return Polynomial(std::vector<Polynomial::Term>{{1, {expr}}}); }

Polynomial expand(const Expr& expr, std::unordered_map<const void*, Polynomial>& expanded) {
  if (const std::optional<std::int64_t> value = asInteger(expr))
    return Polynomial(*value);
  if (!expr.is(Op::Add) && !expr.is(Op::Sub) && !expr.is(Op::Neg) && !expr.is(Op::Mul))
    return atom(expr);
  if (const auto known = expanded.find(expr.identity()); known != expanded.end())
    return known->second;
  const Polynomial lhs = expr.is(Op::Neg) ? Polynomial() : expand(expr.operand(0), expanded);
  const Polynomial rhs = expand(expr.operands().back(), expanded);
  Polynomial& result = expanded[expr.identity()];
  if (expr.is(Op::Mul))
    result = isWorthExpanding(lhs, rhs) ? lhs * rhs : atom(expr);
  else
    result = expr.is(Op::Add) ? lhs + rhs : lhs - rhs;
  return result;
}

Expr productOf(std::int64_t coefficient, const std::vector<Expr>& atoms) {
  Expr product = indexConstant(coefficient);
  for (const Expr& factor : atoms)
    product = asInteger(product) == -1 ? unary(Op::Neg, factor) : product * factor;
  return product;
}

} // namespace

Polynomial::Polynomial(const Expr& expr) {
  MDH_CHECK(expr.type() == Scalar::Index, "a polynomial of type ", expr.type(), ": ", expr);
  std::unordered_map<const void*, Polynomial> expanded;
  *this = expand(expr, expanded);
}

Polynomial::Polynomial(std::int64_t constant) {
  if (constant != 0)
    terms_.push_back({constant, {}});
}

Polynomial::Polynomial(std::vector<Term> terms) { add(std::move(terms)); }

void Polynomial::add(std::vector<Term> terms) {
  for (Term& term : terms) {
    const auto like = std::ranges::find_if(
        terms_, [&](const Term& other) { return std::ranges::is_permutation(term.atoms, other.atoms); });
    if (like == terms_.end())
      terms_.push_back(std::move(term));
    else
      like->coefficient = wrappingSum(like->coefficient, term.coefficient);
  }
  std::erase_if(terms_, [](const Term& term) { return term.coefficient == 0; });
}

std::optional<std::int64_t> Polynomial::asConstant() const {
  if (isZero())
    return 0;
  if (terms_.size() == 1 && terms_[0].atoms.empty())
    return terms_[0].coefficient;
  return std::nullopt;
}

Expr Polynomial::toExpr() const {
  Expr sum;
  std::int64_t constant = 0;
  for (const Term& term : terms_) {
    if (term.atoms.empty())
      constant = term.coefficient;
    else if (!sum)
      sum = productOf(term.coefficient, term.atoms);
    else if (term.coefficient < 0 && term.coefficient != std::numeric_limits<std::int64_t>::min())
      sum = sum - productOf(-term.coefficient, term.atoms);
    else
      sum = sum + productOf(term.coefficient, term.atoms);
  }
  return sum ? sum + indexConstant(constant) : indexConstant(constant);
}

std::optional<Polynomial> Polynomial::coefficientOf(const Var& variable) const {
  std::vector<Term> factors;
  for (Term term : terms_) {
    const std::size_t power = std::erase(term.atoms, Expr(variable));
    if (power > 1 || std::ranges::any_of(term.atoms, [&](const Expr& other) { return uses(other, variable); }))
      return std::nullopt;
    if (power == 1)
      factors.push_back(std::move(term));
  }
  return Polynomial(std::move(factors));
}

Polynomial Polynomial::withoutTermsUsing(const VarSet& variables) const {
  Polynomial rest = *this;
  std::erase_if(rest.terms_, [&](const Term& term) {
    return std::ranges::any_of(term.atoms, [&](const Expr& factor) { return usesAny(factor, variables); });
  });
  return rest;
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  sum.add(other.terms_);
  return sum;
}

Polynomial Polynomial::operator-(const Polynomial& other) const {
  Polynomial negated = other;
  for (Term& term : negated.terms_)
    term.coefficient = wrappingProduct(term.coefficient, -1);
  return *this + negated;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  std::vector<Term> terms;
  for (const Term& lhs : terms_)
    for (const Term& rhs : other.terms_) {
      Term product{wrappingProduct(lhs.coefficient, rhs.coefficient), lhs.atoms};
      product.atoms.insert(product.atoms.end(), rhs.atoms.begin(), rhs.atoms.end());
      terms.push_back(std::move(product));
    }
  return Polynomial(std::move(terms));
}

} // namespace mdh::ir
