#include "frontend/analysis/index_forms.h"

#include "frontend/analysis/queries.h"
#include "ir/arithmetic.h"

namespace mdh::analysis {
namespace {

constexpr std::size_t maxConstraints = 32;

std::optional<std::int64_t> shiftFactor(const Expr& expr) {
  const std::optional<std::int64_t> count = expr.is(Op::Shl) ? asInteger(expr.operand(1)) : std::nullopt;
  if (!count || *count < 0 || *count > 30)
    return std::nullopt;
  return std::int64_t{1} << *count;
}

bool isRingOperation(const Expr& expr) {
  return expr.is(Op::Add) || expr.is(Op::Sub) || expr.is(Op::Mul) || expr.is(Op::Neg) || shiftFactor(expr);
}

/// `0 <= min(a, b) + c` is `0 <= a + c` and `0 <= b + c`.
void addConstraint(const Polynomial& polynomial, std::vector<Polynomial>& constraints) {
  for (const Polynomial::Term& term : polynomial.terms()) {
    if (term.atoms.size() != 1 || !term.atoms[0].is(term.coefficient > 0 ? Op::Min : Op::Max) ||
        constraints.size() > maxConstraints)
      continue;
    const Polynomial rest = polynomial - Polynomial(std::vector{term});
    for (const Expr& side : term.atoms[0].operands())
      addConstraint(rest + Polynomial(term.coefficient) * Polynomial(side), constraints);
    return;
  }
  constraints.push_back(polynomial);
}

} // namespace

Expr IndexForms::normalize(const Expr& integer, std::vector<Expr>* assumptions) {
  return normalForm(exact(integer, assumptions));
}

/// A uniform sum that multiplies something becomes one atom, so that `y * (w + 2) + x` shows its stride.
Expr IndexForms::factor(const Expr& index) {
  const Polynomial sum(index);
  if (sum.terms().size() < 2 || !setup_.isUniform(index))
    return index;
  for (const auto& [known, variable] : namedSums_)
    if (known == sum)
      return variable;
  return namedSums_.emplace_back(sum, setup_.name(sum.toExpr(), "stride")).second;
}

Expr IndexForms::arithmetic(const Expr& integer, const std::function<Expr(const Expr&)>& convert) {
  const Expr lhs = convert(integer.operand(0));
  if (integer.is(Op::Neg))
    return unary(Op::Neg, lhs);
  if (const std::optional<std::int64_t> scale = shiftFactor(integer))
    return lhs * indexConstant(*scale);
  const Expr rhs = convert(integer.operand(1));
  if (integer.is(Op::Mul) && !asInteger(lhs) && !asInteger(rhs)) {
    const Expr left = factor(lhs);
    return left * factor(rhs);
  }
  if (isRingOperation(integer))
    return binary(*integer.as<Op>(), lhs, rhs);
  return binary(*integer.as<Op>(), normalForm(lhs), normalForm(rhs));
}

/// Whether the conversion is the definition of a counter, which is known not to wrap.
bool IndexForms::isCounter(const Expr& conversion) const {
  return std::ranges::any_of(counters_, [&](const auto& counter) {
    return counter.first->type == conversion.type() && counter.second == conversion.operand(0) &&
           !setup_.isUniform(counter.second);
  });
}

Expr IndexForms::exact(const Expr& integer, std::vector<Expr>* assumptions) {
  const Scalar type = integer.type().scalar;
  const auto recurse = [&](const Expr& operand) { return exact(operand, assumptions); };
  if (const Var* variable = integer.as<Var>(); variable != nullptr && counters_.contains(*variable))
    return counters_.at(*variable);
  const bool isExact = sizeOf(type) == 8 || (type == Scalar::I32 && !signedOverflowWraps_);
  if (isRingOperation(integer))
    return isExact ? arithmetic(integer, recurse) : wrapping(integer, assumptions);
  const bool keepsOrder = (integer.is(Op::Min) || integer.is(Op::Max)) && type != Scalar::U64;
  const bool divides = (integer.is(Op::Div) || integer.is(Op::Rem)) && (type == Scalar::I32 || type == Scalar::Index);
  if (type != Scalar::Bool && (keepsOrder || divides))
    return arithmetic(integer, recurse);
  if (integer.is(Op::Cast) && isInteger(integer.operand(0).type().scalar)) {
    if (sizeOf(type) == 8 || preservesValues(integer.operand(0).type().scalar, type))
      return recurse(integer.operand(0));
    if (isCounter(integer))
      return integer.operand(0);
    return wrapping(integer, assumptions);
  }
  return cast(Scalar::Index, integer);
}

/// A polynomial that is congruent to the integer modulo 2^(8 * bytes).
Expr IndexForms::modular(const Expr& integer, int bytes, std::vector<Expr>& assumptions) {
  if (asInteger(integer))
    return cast(Scalar::Index, cast(integerOfSize(bytes, true), integer));
  if (sizeOf(integer.type().scalar) >= bytes && !setup_.isUniform(integer)) {
    if (isRingOperation(integer))
      return arithmetic(integer, [&](const Expr& operand) { return modular(operand, bytes, assumptions); });
    if (integer.is(Op::Cast) && isInteger(integer.operand(0).type().scalar))
      return modular(integer.operand(0), bytes, assumptions);
  }
  return exact(integer, &assumptions);
}

Expr IndexForms::wrapping(const Expr& integer, std::vector<Expr>* assumptions) {
  const Scalar type = integer.type().scalar;
  // A conversion to 8 or 16 bits is usually meant to wrap.
  if (assumptions == nullptr || sizeOf(type) != 4 || setup_.isUniform(integer))
    return cast(Scalar::Index, integer);
  std::vector<Expr> inner;
  const Polynomial value(modular(integer, sizeOf(type), inner));
  if (!isAffine(value))
    return cast(Scalar::Index, integer);
  assumptions->insert(assumptions->end(), inner.begin(), inner.end());
  assumptions->push_back(lessEqual(indexConstant(lowestOf(type)), value.toExpr()));
  assumptions->push_back(lessEqual(value.toExpr(), indexConstant(highestOf(type))));
  return value.toExpr();
}

bool IndexForms::isAffine(const Polynomial& polynomial) const {
  return std::ranges::all_of(polynomial.terms(), [&](const Polynomial::Term& term) {
    int loops = 0;
    for (const Expr& atom : term.atoms) {
      if (atom.as<Var>() != nullptr && isLoop(*atom.as<Var>()))
        ++loops;
      else if (!setup_.isUniform(atom))
        return false;
    }
    return loops <= 1;
  });
}

std::optional<std::vector<Polynomial>> IndexForms::constraintsOf(const Expr& comparison) {
  const bool holds = !comparison.is(Op::Not);
  Expr test = holds ? comparison : comparison.operand(0);
  if (test.is(Op::Cast) && isInteger(test.operand(0).type().scalar))
    test = notEqual(test.operand(0), zeroOf(test.operand(0).type().scalar));
  const bool isEquality = test.is(holds ? Op::Eq : Op::Ne);
  if ((!test.is(Op::Lt) && !test.is(Op::Le) && !isEquality) || !isInteger(test.operand(0).type().scalar))
    return std::nullopt;
  const Polynomial lhs(exact(test.operand(0), nullptr));
  const Polynomial rhs(exact(test.operand(1), nullptr));
  if (isEquality)
    return std::vector{lhs - rhs, rhs - lhs};
  if (test.operand(0).type() == Scalar::U64) // From 2^63 on it is ordered unlike its `Index`.
    return std::nullopt;
  std::vector<Polynomial> constraints;
  const bool isStrict = test.is(Op::Lt) == holds;
  addConstraint((holds ? rhs - lhs : lhs - rhs) - Polynomial(std::int64_t{isStrict ? 1 : 0}), constraints);
  return constraints;
}

std::vector<Polynomial> IndexForms::constraintsOf(const Var& variable, const Expr& begin, const Expr& end) {
  std::vector<Polynomial> constraints;
  addConstraint(Polynomial(variable - begin), constraints);
  const Expr next = variable + indexConstant(1);
  if (asInteger(begin) == 0 && end.is(Op::Div) && asInteger(end.operand(1)) > 0)
    addConstraint(Polynomial(end.operand(0) - next * end.operand(1)), constraints);
  else
    addConstraint(Polynomial(end - next), constraints);
  return constraints;
}

} // namespace mdh::analysis
