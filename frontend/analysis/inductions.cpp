#include "frontend/analysis/inductions.h"

#include "frontend/analysis/queries.h"

namespace mdh::analysis {
namespace {

constexpr int maxValueNodes = 200;

/// Counted loops leave their results as conversions of an `Index`, which lose nothing.
Expr positionOf(const Expr& integer) {
  if (integer.type() == Scalar::I32 && integer.is(Op::Cast) && integer.operand(0).type() == Scalar::Index)
    return positionOf(integer.operand(0));
  if (integer.type() == Scalar::Index && integer.is(Op::Cast) && integer.operand(0).type() == Scalar::I32)
    return positionOf(integer.operand(0));
  if (integer.is(Op::Add) || integer.is(Op::Sub))
    return binary(*integer.as<Op>(), positionOf(integer.operand(0)), positionOf(integer.operand(1)));
  return cast(Scalar::Index, integer);
}

} // namespace

std::optional<Induction> inductionOf(const Stmt& stmt, bool signedOverflowWraps) {
  const auto* assign = stmt.as<Assign>();
  if (assign == nullptr || !isInteger(assign->var->type.scalar))
    return std::nullopt;
  const Scalar type = assign->var->type.scalar;
  const Expr sum = assign->value.is(Op::Cast) ? assign->value.operand(0) : assign->value;
  if ((!sum.is(Op::Add) && !sum.is(Op::Sub)) || isFloat(sum.type().scalar) || sizeOf(sum.type().scalar) < sizeOf(type))
    return std::nullopt;
  const auto isVariable = [&](const Expr& side) { return side == cast(sum.type().scalar, assign->var); };
  const bool isLeft = isVariable(sum.operand(0));
  if (!isLeft && !(sum.is(Op::Add) && isVariable(sum.operand(1))))
    return std::nullopt;
  const bool cannotWrap = sum.type() == type && isSigned(type) && !signedOverflowWraps;
  return Induction{assign->var, sum.operand(isLeft ? 1 : 0), sum.is(Op::Sub), cannotWrap};
}

Expr stepOf(const Induction& induction) {
  // An unsigned constant such as 0xffffffff steps down.
  const Scalar type = induction.amount.type().scalar;
  const bool isConstant = asInteger(induction.amount).has_value();
  const Expr amount = toIndex(cast(isConstant ? integerOfSize(sizeOf(type), true) : type, induction.amount));
  return induction.subtracts ? unary(Op::Neg, amount) : amount;
}

bool mayWrap(const Induction& induction) {
  return !induction.cannotWrap && sizeOf(induction.variable->type.scalar) < 8;
}

std::vector<Advance> advancesIn(const Block& block, const VarSet& changing, bool signedOverflowWraps) {
  const Var unknown = makeVar("unknown", Scalar::I32);
  Substitution values;
  std::vector<Var> assigned;
  const auto set = [&](const Var& variable, const Expr& value) {
    const Expr known = value && isInteger(variable->type.scalar) ? substitute(value, values) : Expr();
    values[variable] = known && fitsIn(known, maxValueNodes) ? known : cast(variable->type.scalar, unknown);
  };
  for (const Stmt& stmt : block) {
    if (const auto* let = stmt.as<Let>()) {
      set(let->var, let->value);
    } else if (const auto* declare = stmt.as<Declare>()) {
      set(declare->var, declare->value);
    } else if (const auto* assign = stmt.as<Assign>()) {
      set(assign->var, assign->value);
      addOnce(assigned, assign->var);
    } else {
      for (const Var& variable : assignedIn({stmt}))
        set(variable, {});
    }
  }
  const VarSet declared = declaredIn(block);
  std::vector<Advance> advances;
  for (const Var& variable : assigned) {
    const bool isExact = variable->type == Scalar::Index || (variable->type == Scalar::I32 && !signedOverflowWraps);
    if (!isExact || declared.contains(variable) || !isSpeculatable(values.at(variable)))
      continue;
    const Expr amount = Polynomial(positionOf(values.at(variable)) - cast(Scalar::Index, variable)).toExpr();
    if (!uses(amount, unknown) && !usesAny(amount, changing))
      advances.push_back({variable, amount});
  }
  return advances;
}

} // namespace mdh::analysis
