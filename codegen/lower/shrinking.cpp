#include "codegen/lower/shrinking.h"

#include <algorithm>
#include <ranges>

namespace mdh::codegen {
namespace {

using namespace ir;

/// Where the extent is a constant, all but two sizes need no code.
Expr mayOccur(const Tiling& tiling, std::size_t axis, const Expr& registers) {
  const Schedule& schedule = tiling.schedule;
  const Expr extent = extentOf(schedule.axes[axis], tiling.form);
  if (!extent.as<Constant>())
    return boolConstant(true);
  const Expr most = schedule.sizeOf(axis, Layer::Registers);
  const Expr all = divideUp(extent, schedule.sizeOf(axis, Layer::Lanes));
  return either(equal(registers, all % most), both(equal(registers, most), lessEqual(most, all)));
}

/// Lanes beyond an edge store nothing. But they must not trap or follow a subscript, nor take a branch that no real
/// point takes and that does either.
bool toleratesZeros(const Form& form) {
  const Block code = form.allCode();
  VarSet loaded = declaredIn(code);
  for (const Reduction& reduction : form.reductions)
    loaded.insert(reduction.components.begin(), reduction.components.end());
  const auto dependsOnData = [&](const Expr& expr) { return readsMemory(expr) || usesAny(expr, loaded); };
  const auto mayTrap = [](const Stmt& stmt) { return !std::ranges::all_of(expressionsOf(stmt), isSpeculatable); };
  bool tolerates = !anyStmt(code, [&](const Stmt& stmt) {
    const auto* choice = stmt.as<If>();
    return choice && dependsOnData(choice->condition) &&
           (anyStmt(choice->then, mayTrap) || anyStmt(choice->otherwise, mayTrap));
  });
  forEachNode(code, [&](const Expr& node) {
    const bool divides = (node.is(Op::Div) || node.is(Op::Rem)) && isInteger(node.type().scalar);
    if (divides || node.as<Load>())
      tolerates &= std::ranges::none_of(node.operands(), dependsOnData);
    if (node.is(Op::Select) && dependsOnData(node.operand(0)))
      tolerates &= isSpeculatable(node.operand(1)) && isSpeculatable(node.operand(2));
  });
  return tolerates;
}

/// Repeating the last real lane costs a second load in each step.
Block withZerosBeyondEdge(const Block& block) {
  return rewrite(block, [](const Expr& node) {
    const bool isCounted = node.as<Primitive>() && *node.as<Primitive>() == Primitive::VectorLoad &&
                           node.operands().size() == 2 && !node.operand(1).type().isVector;
    return isCounted ? Expr(node.kind(), node.type(), {node.operand(0), node.operand(1), zeroOf(node.type().scalar)})
                     : Expr();
  });
}

/// LLVM would move the addresses of all sizes out of the enclosing loops and update them there, on the stack, which
/// takes longer than a short tile does. It would also reach each row from the one before, in every reduced step.
/// So it gets to see neither where a tile starts, nor how its rows lie.
Block oneSize(const Tiling& tiling, Ranges ranges, std::optional<std::size_t> run, const TileBuilder& tile) {
  Block block;
  for (std::size_t axis : tiling.axesWhere(false)) {
    Range& range = ranges[axis];
    range.begin = named(block, tiling.nameOf(axis) + "_first", opaque(range.begin));
    if (!range.isFitted || tiling.schedule.laneAxis() == axis)
      continue;
    range.distances = makeBuffer({.name = tiling.nameOf(axis) + "_distance",
                                  .element = Scalar::Index,
                                  .memory = Memory::Private,
                                  .shape = {tiling.schedule.sizeOf(axis, Layer::Registers)}});
    block.emplace_back(Allocate{range.distances});
    append(block, tiling.forEachRegister({axis}, [&](const Point& point) {
      return Block{Store{range.distances, {point.registers[axis]}, opaque(point.registers[axis])}};
    }));
  }
  if (!run)
    return joined(block, tile(ranges));
  const Expr step = tiling.schedule.stepOf(*run), registers = tiling.registersOf(*run);
  const Var first = indexVar(tiling.nameOf(*run) + "_step");
  const Expr begin = std::exchange(ranges[*run].begin, first);
  const Expr end = select(equal(registers, step), ranges[*run].end - (step - number(1)), begin + number(1));
  return joined(block, {For{first, begin, end, step, tile(ranges)}});
}

} // namespace

bool shrinks(const Schedule& schedule) { return std::ranges::any_of(schedule.loops, &ScheduledLoop::shrinks); }

Block withFittedTile(Tiling& tiling, const Ranges& ranges, std::optional<std::size_t> run, const TileBuilder& tile) {
  const Schedule& schedule = tiling.schedule;
  Axes axes;
  for (const ScheduledLoop& loop : schedule.loops)
    if (loop.shrinks)
      axes.push_back(loop.axis);
  Ranges fitted = ranges;
  for (std::size_t axis : axes)
    fitted[axis].isFitted = true;
  Block whole = oneSize(tiling, fitted, run, tile);

  for (std::size_t axis : axes) {
    tiling.shrunk[axis] = indexVar(tiling.nameOf(axis) + "_registers");
    if (schedule.laneAxis() == axis)
      fitted[axis].edge = Edge::Last;
  }
  Block edge, cases = oneSize(tiling, fitted, run, tile);
  if (tiling.hasLanesOn(axes) && toleratesZeros(tiling.form))
    cases = withZerosBeyondEdge(cases);
  for (std::size_t axis : std::views::reverse(axes)) {
    const Expr most = schedule.sizeOf(axis, Layer::Registers), counter = tiling.shrunk.at(axis);
    const Expr left = divideUp(ranges[axis].end - ranges[axis].begin, schedule.sizeOf(axis, Layer::Lanes));
    const Expr needed = named(edge, tiling.nameOf(axis) + "_needed", minOf(most, left));
    const If pick{equal(counter, needed), branch(mayOccur(tiling, axis, counter), std::move(cases))};
    cases = {For{*counter.as<Var>(), number(1), most + number(1), number(1), {pick}, true}};
  }
  tiling.shrunk.clear();
  return branch(tiling.isWhole(axes, ranges), std::move(whole), joined(edge, cases));
}

bool picksOneTrip(const For& loop) {
  const auto* pick = loop.body.size() == 1 ? loop.body.front().as<If>() : nullptr;
  return loop.unrolled && isNumber(loop.begin, 1) && isNumber(loop.step, 1) && loop.end.is(Op::Add) &&
         loop.end.operand(0).as<Var>() && isNumber(loop.end.operand(1), 1) && pick && pick->condition.is(Op::Eq) &&
         pick->condition.operand(0) == loop.var;
}

} // namespace mdh::codegen
