#include "frontend/analysis/intervals.h"

#include "ir/arithmetic.h"

#include <algorithm>

namespace mdh::analysis {
namespace {

using namespace ir;

/// Stands for no bound. Sums of two, and products with a small constant, still fit.
constexpr std::int64_t far = std::int64_t{1} << 40, largestFactor = 1 << 20;
constexpr int deepest = 12;

Interval ofType(Scalar scalar) {
  if (scalar == Scalar::Bool)
    return {0, 1};
  return sizeOf(scalar) < 8 ? Interval{lowestOf(scalar), highestOf(scalar)}
                            : Interval{isSigned(scalar) ? -far : 0, far};
}

bool isBounded(const Interval& values) { return -far < values.lowest && values.highest < far; }

Interval valuesOf(const Expr& expr, int depth);

/// In the integers, without regard to the type.
std::optional<Interval> ofOperation(const Expr& expr, int depth) {
  const auto isInteger = [](const Expr& operand) { return !isFloat(operand.type().scalar); };
  if (expr.as<Op>() == nullptr || depth > deepest || !std::ranges::all_of(expr.operands(), isInteger))
    return std::nullopt;
  const std::size_t count = expr.operands().size();
  const Interval lhs = valuesOf(expr.operand(count > 1 ? count - 2 : 0), depth + 1);
  const Interval rhs = count > 1 ? valuesOf(expr.operand(count - 1), depth + 1) : lhs;
  const std::int64_t constant = rhs.lowest == rhs.highest && rhs.highest <= largestFactor ? rhs.highest : 0;
  switch (*expr.as<Op>()) {
  case Op::Min:
    return Interval{std::min(lhs.lowest, rhs.lowest), std::min(lhs.highest, rhs.highest)};
  case Op::Max:
    return Interval{std::max(lhs.lowest, rhs.lowest), std::max(lhs.highest, rhs.highest)};
  case Op::Select:
    return Interval{std::min(lhs.lowest, rhs.lowest), std::max(lhs.highest, rhs.highest)};
  case Op::And:
    return rhs.lowest >= 0 ? std::optional(Interval{0, rhs.highest}) : std::nullopt;
  case Op::Rem:
    return constant > 0 ? std::optional(Interval{lhs.lowest < 0 ? 1 - constant : 0, constant - 1}) : std::nullopt;
  default:
    break;
  }
  if (!isBounded(lhs) || !isBounded(rhs))
    return std::nullopt;
  if (expr.is(Op::Cast))
    return lhs;
  if (expr.is(Op::Add))
    return Interval{lhs.lowest + rhs.lowest, lhs.highest + rhs.highest};
  if (expr.is(Op::Sub))
    return Interval{lhs.lowest - rhs.highest, lhs.highest - rhs.lowest};
  if (expr.is(Op::Mul) && constant > 0)
    return Interval{lhs.lowest * constant, lhs.highest * constant};
  if (expr.is(Op::Div) && constant > 0)
    return Interval{lhs.lowest / constant, lhs.highest / constant};
  if (expr.is(Op::Shr) && constant > 0 && constant < std::int64_t{8} * sizeOf(expr.type().scalar))
    return Interval{lhs.lowest >> constant, lhs.highest >> constant};
  return std::nullopt;
}

Interval valuesOf(const Expr& expr, int depth) {
  const Interval all = ofType(expr.type().scalar);
  std::optional<Interval> values = ofOperation(expr, depth);
  if (const std::optional<std::int64_t> constant = asInteger(expr))
    values = Interval{*constant, *constant};
  return values && all.lowest <= values->lowest && values->highest <= all.highest ? *values : all;
}

} // namespace

std::optional<Interval> intervalOf(const Expr& integer) {
  const Interval values = valuesOf(integer, 0);
  constexpr std::int64_t limit = std::int64_t{1} << 32;
  return -limit <= values.lowest && values.highest <= limit ? std::optional(values) : std::nullopt;
}

} // namespace mdh::analysis
