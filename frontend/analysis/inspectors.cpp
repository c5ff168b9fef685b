#include "frontend/analysis/inspectors.h"

#include "frontend/analysis/intervals.h"
#include "ir/arithmetic.h"

namespace mdh::analysis {
namespace {

/// A scatter pays for each bin, used or not.
constexpr std::int64_t widestRoughRange = 1 << 16;

} // namespace

Block recordExtremes(const Var& lowest, const Var& highest, const Expr& index) {
  const Var value = makeVar("element", index.type());
  return {Let{value, index}, Assign{lowest, minOf(lowest, value)}, Assign{highest, maxOf(highest, value)}};
}

Block findExtremes(const Var& lowest, const Var& highest, const Polynomial& index,
                   const std::function<Block(const Block& record)>& search) {
  const Expr whole = index.toExpr();
  const Scalar type = whole.is(Op::Cast) ? whole.operand(0).type().scalar : Scalar::Index;
  if (!isInteger(type) || sizeOf(type) == 8)
    return search(recordExtremes(lowest, highest, whole));
  const Var low = makeVar("low", type), high = makeVar("high", type);
  Block code{Declare{low, intConstant(type, highestOf(type))}, Declare{high, intConstant(type, lowestOf(type))}};
  append(code, search(recordExtremes(low, high, whole.operand(0))));
  append(code, {Assign{lowest, cast(Scalar::Index, low)}, Assign{highest, cast(Scalar::Index, high)}});
  return {If{boolConstant(true), std::move(code)}};
}

std::optional<Block> roughExtremes(const Var& lowest, const Var& highest, const Polynomial& index) {
  const std::optional<Interval> values = intervalOf(index.toExpr());
  if (!values || values->highest - values->lowest >= widestRoughRange)
    return std::nullopt;
  return Block{Assign{lowest, indexConstant(values->lowest)}, Assign{highest, indexConstant(values->highest)}};
}

} // namespace mdh::analysis
