#include "codegen/lower/prefetches.h"

#include "codegen/schedule/accesses.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

/// The last concatenated axis that has registers and no lanes.
std::optional<std::size_t> rowAxisOf(const Schedule& schedule) {
  std::optional<std::size_t> rows;
  for (const ScheduledLoop& loop : schedule.loops)
    if (loop.layer == Layer::Registers && !schedule.axes[loop.axis].reduced && loop.axis != schedule.laneAxis())
      rows = loop.axis;
  return rows;
}

/// The outputs, and the inputs of `finish` that no two points share, such as the matrix that a product is added to.
std::vector<Expr> elementsOfResults(const Form& form) {
  std::vector<Expr> elements = form.outputs;
  for (const Operand& operand : form.finish.operands)
    for (const Expr& element : loadsIn(operand.value))
      if (!contains(elements, element) && std::ranges::all_of(element.operands(), isSpeculatable) &&
          std::ranges::all_of(form.dimensions,
                              [&](const Dimension& each) { return each.reduced || uses(element, each.index); }))
        elements.push_back(element);
  return elements;
}

/// At the start of the ranges, the operands' elements that move with all of these axes.
Block prefetchOperands(const Tiling& tiling, const Ranges& ranges, const Axes& moving) {
  Block block;
  for (std::size_t axis : tiling.allAxes())
    tiling.bindDimensions(axis, ranges[axis].begin, block);
  for (const Operand& operand : tiling.form.body.operands)
    for (const Expr& element : loadsIn(operand.value))
      if (const Axes used = axesUsedBy(element, tiling.schedule, tiling.form);
          std::ranges::all_of(element.operands(), isSpeculatable) &&
          std::ranges::all_of(moving, [&](std::size_t axis) { return contains(used, axis); }))
        block.emplace_back(Effect{Effect::Kind::Prefetch, {element}});
  return block;
}

} // namespace

Block prefetchOutputs(const Tiling& tiling, const Ranges& ranges) {
  const Schedule& schedule = tiling.schedule;
  const Axes axes = tiling.axesWhere(false);
  return tiling.forEachRegister(axes, [&](const Point& point) {
    Block block;
    for (std::size_t axis : axes)
      tiling.bindDimensions(axis, ranges[axis].begin + point.registers[axis] * schedule.sizeOf(axis, Layer::Lanes),
                            block);
    for (const Expr& element : elementsOfResults(tiling.form))
      block.emplace_back(Effect{Effect::Kind::Prefetch, {element}});
    return block;
  });
}

/// Steps of rows take every other vector in turn: all at once would wait for memory just as the loads do. After the
/// group's last columns come its first ones, in the next reduced tile.
Block prefetchNextStep(const Tiling& tiling, Ranges ranges) {
  const Schedule& schedule = tiling.schedule;
  const std::optional<std::size_t> lanes = schedule.laneAxis(), rows = rowAxisOf(schedule);
  const Axes reduced = tiling.axesWhere(true);
  if (!schedule.lanesAhead || !lanes || !rows || reduced.size() != 1)
    return {};
  const Range& share = tiling.share[*lanes];
  const Expr next = ranges[*lanes].begin + schedule.lanesAhead;
  const Expr wraps = lessEqual(share.end, next), registers = schedule.sizeOf(*lanes, Layer::Registers);
  const Expr turn = binary(Op::And, ranges[*rows].begin / schedule.stepOf(*rows), number(1));
  const Var pair = indexVar("pair");
  ranges[*lanes].begin =
      select(wraps, share.begin + (next - share.end), next) + (pair + turn) * schedule.sizeOf(*lanes, Layer::Lanes);
  ranges[reduced[0]].begin = ranges[reduced[0]].begin + select(wraps, schedule.tileOf(reduced[0]), number(0));
  Block block = prefetchOperands(tiling, ranges, {*lanes, reduced[0]});
  return branch(equal(tiling.registersOf(*lanes), registers),
                {For{pair, number(0), registers, number(2), std::move(block), true}});
}

Block readAhead(const Tiling& tiling, Ranges ranges, std::size_t along, const Expr& first) {
  if (!tiling.schedule.readAhead)
    return {};
  ranges[along].begin = first + tiling.schedule.readAhead;
  return prefetchOperands(tiling, ranges, {along});
}

} // namespace mdh::codegen
