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

Expr exactIndex(const Expr& integer) {
  if (integer.type() == Scalar::I32 && (integer.is(Op::Add) || integer.is(Op::Sub) || integer.is(Op::Mul)))
    return binary(*integer.as<Op>(), exactIndex(integer.operand(0)), exactIndex(integer.operand(1)));
  return cast(Scalar::Index, integer);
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
