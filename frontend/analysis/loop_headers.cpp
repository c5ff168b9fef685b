#include "frontend/analysis/loop_headers.h"

#include "frontend/analysis/queries.h"
#include "ir/arithmetic.h"

namespace mdh::analysis {
namespace {

/// The integer as an `Index`, with the conversion moved inside signed arithmetic. Needs overflow to be undefined.
Expr exactIndex(const Expr& integer) {
  if (integer.type() == Scalar::I32 && (integer.is(Op::Add) || integer.is(Op::Sub) || integer.is(Op::Mul)))
    return binary(*integer.as<Op>(), exactIndex(integer.operand(0)), exactIndex(integer.operand(1)));
  return cast(Scalar::Index, integer);
}

/// `2 * i + 1 < n` is `i <= (n - 2) / 2`, in a type in which that cannot overflow.
std::optional<Header> solveFor(const Induction& counter, const Expr& condition) {
  if (!counter.cannotWrap || condition.operand(0).type() != Scalar::I32)
    return std::nullopt;
  const Var position = makeVar("position", Scalar::Index);
  const Expr difference = exactIndex(condition.operand(1)) - exactIndex(condition.operand(0));
  const Polynomial room(rewrite(difference - indexConstant(condition.is(Op::Lt) ? 1 : 0), [&](const Expr& node) {
    return node == toIndex(counter.variable) ? Expr(position) : Expr();
  }));
  const std::int64_t slope = room.coefficientOf(position).value_or(Polynomial()).asConstant().value_or(0);
  if (slope == 0 || std::abs(slope) > highestOf(Scalar::I32) || (condition.is(Op::Ne) && std::abs(slope) != 1))
    return std::nullopt;
  const Expr limit = floorOfQuotient(room.withoutTermsUsing({position}).toExpr(), std::abs(slope));
  const auto order = slope < 0 ? Header::Relation::Below : Header::Relation::Above;
  return Header{counter, condition.is(Op::Ne) ? Header::Relation::Unequal : order, !condition.is(Op::Ne),
                slope < 0 ? limit : unary(Op::Neg, limit)};
}

/// `i + 4 <= n` in a type that has no wider one, or that wraps.
std::optional<Header> withLookAhead(const Induction& counter, const Expr& condition) {
  const Expr& sum = condition.operand(0);
  if (condition.is(Op::Ne) || !sum.is(Op::Add) || sum.operand(0) != Expr(counter.variable))
    return std::nullopt;
  const std::int64_t ahead = asInteger(sum.operand(1)).value_or(0);
  if (ahead <= 0 || ahead > highestOf(Scalar::I32))
    return std::nullopt;
  return Header{counter, Header::Relation::Below, condition.is(Op::Le),
                toIndex(condition.operand(1)) - indexConstant(ahead), ahead};
}

std::optional<Header> compare(const Expr& condition, const Induction& counter, bool mayAddGuards) {
  if (condition.is(Op::Not) && !condition.operand(0).operands().empty() &&
      isInteger(condition.operand(0).operand(0).type().scalar))
    for (const auto& [op, opposite] : {std::pair(Op::Lt, Op::Le), {Op::Le, Op::Lt}, {Op::Eq, Op::Ne}})
      if (const Expr& inner = condition.operand(0); inner.is(op))
        return compare(binary(opposite, inner.operand(1), inner.operand(0)), counter, mayAddGuards);
  if (!condition.is(Op::Lt) && !condition.is(Op::Le) && !condition.is(Op::Ne))
    return std::nullopt;
  const Scalar type = condition.operand(0).type().scalar;
  if (!isInteger(type) || sizeOf(type) < sizeOf(counter.variable->type.scalar))
    return std::nullopt;
  const bool isLeft = condition.operand(0) == cast(type, counter.variable);
  if (!isLeft && condition.operand(1) != cast(type, counter.variable)) {
    std::optional<Header> solved = solveFor(counter, condition);
    return solved || !mayAddGuards ? solved : withLookAhead(counter, condition);
  }
  const auto order = isLeft ? Header::Relation::Below : Header::Relation::Above;
  return Header{counter, condition.is(Op::Ne) ? Header::Relation::Unequal : order, condition.is(Op::Le),
                condition.operand(isLeft ? 1 : 0)};
}

/// Makes the bound an exclusive `Index`, if that keeps its meaning.
bool widen(Header& header) {
  const Scalar type = header.bound.type().scalar;
  if (!comparesValues(header) || sizeOf(header.counter.variable->type.scalar) == 8 ||
      (sizeOf(type) == 8 && type != Scalar::Index))
    return false;
  const std::int64_t beyond = header.relation == Header::Relation::Below ? 1 : -1;
  header.bound = toIndex(header.bound) + indexConstant(header.isInclusive ? beyond : 0);
  header.isInclusive = false;
  return true;
}

} // namespace

std::optional<Header> headerOf(const Expr& condition, const Induction& counter, bool mayAddGuards) {
  if (!condition.is(Op::And))
    return compare(condition, counter, mayAddGuards);
  std::optional<Header> first = headerOf(condition.operand(0), counter, mayAddGuards);
  std::optional<Header> second = headerOf(condition.operand(1), counter, mayAddGuards);
  if (!first || !second || first->relation != second->relation || first->relation == Header::Relation::Unequal ||
      first->lookAhead != 0 || second->lookAhead != 0)
    return std::nullopt;
  if ((first->isInclusive != second->isInclusive || first->bound.type() != second->bound.type()) &&
      !(widen(*first) && widen(*second)))
    return std::nullopt;
  first->bound = binary(first->relation == Header::Relation::Below ? Op::Min : Op::Max, first->bound, second->bound);
  return first;
}

bool movesTowardsBound(const Header& header) {
  const std::optional<std::int64_t> step = asInteger(stepOf(header.counter));
  if (!step || header.relation == Header::Relation::Unequal)
    return step != 0;
  return header.relation == Header::Relation::Below ? *step > 0 : *step < 0;
}

bool hasUnitStep(const Header& header) {
  const std::optional<std::int64_t> step = asInteger(stepOf(header.counter));
  return step == 1 || step == -1;
}

bool comparesValues(const Header& header) {
  return preservesValues(header.counter.variable->type.scalar, header.bound.type().scalar);
}

bool countsAnyBound(const Header& header) {
  return sizeOf(header.bound.type().scalar) == 4 && header.relation != Header::Relation::Unequal &&
         header.counter.cannotWrap && comparesValues(header) && asInteger(header.counter.amount);
}

bool needsNoGuard(const Header& header) {
  return header.counter.cannotWrap && comparesValues(header) && header.bound.type() != Scalar::I64 &&
         asInteger(header.counter.amount);
}

} // namespace mdh::analysis
