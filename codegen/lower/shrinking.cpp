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

} // namespace

bool shrinks(const Schedule& schedule) { return std::ranges::any_of(schedule.loops, &ScheduledLoop::shrinks); }

Block withFittedTile(Tiling& tiling, const Ranges& ranges, const std::function<Block(const Ranges&)>& tile) {
  const Schedule& schedule = tiling.schedule;
  Axes axes;
  for (const ScheduledLoop& loop : schedule.loops)
    if (loop.shrinks)
      axes.push_back(loop.axis);
  Ranges fitted = ranges;
  for (std::size_t axis : axes)
    fitted[axis].isFitted = true;
  Block whole = tile(fitted);

  for (std::size_t axis : axes) {
    tiling.shrunk[axis] = indexVar(tiling.nameOf(axis) + "_registers");
    if (schedule.laneAxis() == axis)
      fitted[axis].edge = Edge::Last;
  }
  Block edge, cases = tile(fitted);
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
