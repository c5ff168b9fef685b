#include "codegen/lower/uneven_loops.h"

#include "codegen/lower/struct_accesses.h"
#include "codegen/schedule/profile.h"
#include "ir/polynomial.h"

#include <bit>

namespace mdh::codegen {
namespace {

using namespace ir;

/// What the vectors must save to pay for one step that goes lane by lane.
constexpr std::int64_t operationsPerScalarStep = 6;

/// The same number as an `I32`, if it plainly fits. Vectors of `Index` would take twice the registers.
Expr narrowed(const Expr& index) {
  if (const std::optional<std::int64_t> known = asInteger(index))
    return std::in_range<std::int32_t>(*known) ? cast(Scalar::I32, index) : Expr();
  if (index.is(Op::Min) || index.is(Op::Max)) {
    const Expr lhs = narrowed(index.operand(0)), rhs = narrowed(index.operand(1));
    return lhs && rhs ? withOperands(index, {lhs, rhs}) : Expr();
  }
  const Scalar from = index.is(Op::Cast) ? index.operand(0).type().scalar : Scalar::Index;
  return from == Scalar::I32 || sizeOf(from) < 4 ? cast(Scalar::I32, index) : Expr();
}

Block evenedOut(const For& loop, const Block& body, const Variance& variance) {
  const Var distance = indexVar(loop.var->name + "_distance");
  const Expr length = (Polynomial(loop.end) - Polynomial(loop.begin)).toExpr();
  // Written out, a start that grows with the lanes keeps the accesses contiguous.
  const bool isAffine = isSpeculatable(loop.begin) && variance.stepOf(loop.begin);
  if (isAffine && !variance.varies(length) && !variance.varies(loop.step))
    return {For{distance, number(0), length, loop.step, substitute(body, {{loop.var, loop.begin + distance}})}};

  const bool isNarrow = isNumber(loop.step, 1) && narrowed(loop.begin) && narrowed(loop.end);
  const Scalar counted = isNarrow ? Scalar::U32 : Scalar::U64;
  Block block;
  const Expr begin = named(block, loop.var->name + "_begin", isNarrow ? narrowed(loop.begin) : loop.begin);
  const Expr end = maxOf(isNarrow ? narrowed(loop.end) : loop.end, begin);
  const Expr span = named(block, loop.var->name + "_span", cast(counted, end) - cast(counted, begin));
  const Expr step = named(block, loop.var->name + "_step", loop.step);
  block.emplace_back(Declare{distance, number(0)});
  const Expr position =
      isAffine ? loop.begin + distance : cast(Scalar::Index, begin + cast(begin.type().scalar, distance));
  const Label done = makeLabel(loop.var->name);
  Block trip{If{lessEqual(span, cast(counted, distance)), {Exit{done}}}};
  append(trip, substitute(body, {{loop.var, position}}));
  trip.emplace_back(Assign{distance, distance + step});
  block.emplace_back(Loop{std::move(trip)});
  return {Scope{done, std::move(block)}};
}

std::int64_t scalarStepsIn(const Block& block, const Variance& variance) {
  std::unordered_set<Expr> steps;
  const auto access = [&](const Expr& element) {
    if (element.as<Load>()->buffer->memory != Memory::Private && variance.varies(element) &&
        variance.strideOf(element) != 1 && !structSizeOf(element, variance))
      steps.insert(element);
  };
  forEachNode(block, [&](const Expr& node) {
    if (node.as<Load>())
      access(node);
    else if (isInteger(node.type().scalar) && sizeOf(node.type().scalar) == 8 &&
             (node.is(Op::Div) || node.is(Op::Rem)) && variance.varies(node) &&
             !std::has_single_bit<std::uint64_t>(asInteger(node.operand(1)).value_or(0)))
      steps.insert(node);
  });
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>())
      access(load(store->buffer, store->subscripts));
  });
  return std::ssize(steps);
}

} // namespace

Block evenOutLoops(const Block& block, const Variance& variance) {
  return replaceStmts(block, [&](const Stmt& stmt) -> std::optional<Block> {
    const auto* loop = stmt.as<For>();
    if (!loop || !variance.varies(*loop))
      return std::nullopt;
    return evenedOut(*loop, evenOutLoops(loop->body, variance), variance);
  });
}

bool hasLoopThatLoses(const Block& block, const Variance& variance) {
  const Block evened = evenOutLoops(block, variance);
  const Variance after(evened, variance.consecutive(), {});
  return anyStmt(evened, [&](const Stmt& stmt) {
    if (!stmt.as<Loop>() && !(stmt.as<For>() && mayExit(stmt)))
      return false;
    const Block& body = *blocksOf(stmt).front();
    return operationsIn(body) < operationsPerScalarStep * scalarStepsIn(body, after);
  });
}

} // namespace mdh::codegen
