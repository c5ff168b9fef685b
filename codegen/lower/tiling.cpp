#include "codegen/lower/tiling.h"

#include "codegen/lower/dead_code.h"
#include "codegen/lower/jam.h"

#include <numeric>
#include <ranges>

namespace mdh::codegen {
namespace {

using namespace ir;

/// The register loops of `axes`, outermost first.
std::vector<ScheduledLoop> registerLoops(const Schedule& schedule, const Axes& axes) {
  std::vector<ScheduledLoop> loops;
  for (const ScheduledLoop& loop : schedule.loops)
    if (loop.layer == Layer::Registers && contains(axes, loop.axis))
      loops.push_back(loop);
  return loops;
}

Block loopOverRegisters(const Tiling& tiling, const Axes& axes, bool unrolled,
                        const std::function<Block(Point&)>& body) {
  const std::size_t count = tiling.schedule.axes.size();
  Point point{std::vector(count, number(0)), std::vector(count, number(0))};
  const std::vector<ScheduledLoop> loops = registerLoops(tiling.schedule, axes);
  for (const ScheduledLoop& loop : loops)
    point.registers[loop.axis] = indexVar("r" + tiling.nameOf(loop.axis));
  Block block = body(point);
  for (const ScheduledLoop& loop : std::views::reverse(loops))
    block = {countTo(*point.registers[loop.axis].as<Var>(), tiling.registersOf(loop.axis), std::move(block), unrolled)};
  if (loops.size() == 1 && tiling.schedule.laneAxis() == loops.front().axis && tiling.form.scatters.empty() &&
      !tiling.form.isOrdered())
    return jam(*block.front().as<For>());
  return block;
}

/// Neighbouring items hold neighbouring runs, so that a warp's accesses coalesce; a warp's tile is contiguous.
Expr offsetInStep(const Tiling& tiling, std::size_t axis, const Expr& reg, bool oneRegister) {
  const Schedule& schedule = tiling.schedule;
  const ScheduledLoop* loop = oneRegister ? nullptr : schedule.find(axis, Layer::Registers);
  const Expr registers = loop ? loop->size : number(1);
  const Expr run = loop ? loop->run : number(1);
  const Expr items = schedule.sizeOf(axis, Layer::Items);
  const Expr inWarp = isNumber(run, 1) || isNumber(items, 1)
                          ? reg * items + tiling.items[axis]
                          : (reg / run * items + tiling.items[axis]) * run + reg % run;
  return (tiling.warps[axis] * (items * registers) + inWarp) * schedule.sizeOf(axis, Layer::Lanes);
}

/// What it takes to stand at one point.
struct Placement {
  Expr isReal = boolConstant(true);
  Block positions, inLanes; ///< Declarations that all lanes share, and those that each makes for itself.
  Lanes lanes;
  Substitution spread; ///< A dimension whose lanes are not neighbours. Written out, its addresses stay scalar.
};

void place(const Tiling& tiling, std::size_t axis, const Range& range, Point& point, Placement& placement) {
  const Schedule& schedule = tiling.schedule;
  const Expr distance = range.stream ? point.registers[axis] * range.stream
                                     : offsetInStep(tiling, axis, point.registers[axis], range.oneRegister);
  const Edge edge = isNumber(schedule.stepOf(axis), 1) ? Edge::None : range.edge;
  Expr position =
      range.begin + (range.distances ? load(range.distances, {point.registers[axis]}) : distance * range.spacing);
  if (edge == Edge::Skip)
    placement.isReal = both(placement.isReal, less(position, range.end));
  if (edge == Edge::Clamp)
    position = minOf(position, range.end - number(1));
  if (schedule.laneAxis() != axis) {
    point.offsets[axis] = distance * range.spacing;
    tiling.bindDimensions(axis, position, placement.positions);
    return;
  }
  const std::vector<std::size_t>& dimensions = schedule.axes[axis].dimensions;
  const Var offset = indexVar(tiling.nameOf(axis) + "_offset");
  const bool isSpread = !isNumber(range.spacing, 1);
  const Var first = dimensions.size() == 1 && !isSpread ? tiling.form.dimensions[dimensions.front()].index
                                                        : indexVar(tiling.nameOf(axis));
  point.offsets[axis] = offset * range.spacing;
  append(placement.positions, {Let{offset, distance}, Let{first, position}});
  Lanes& lanes = placement.lanes;
  lanes.consecutive = isSpread ? VarSet{offset} : VarSet{offset, first};
  const Expr inLane = isSpread ? first + offset * range.spacing : first;
  if (dimensions.size() > 1)
    tiling.bindDimensions(axis, inLane, placement.inLanes);
  else if (isSpread)
    placement.spread[tiling.form.dimensions[dimensions.front()].index] = inLane;
  if (edge == Edge::Last) // Written so that it is a constant, or the same for all rows, once the loops are unrolled.
    lanes.count = named(placement.positions, "lanes",
                        select(less(point.registers[axis] + number(1), tiling.registersOf(axis)), lanes.width,
                               minOf(lanes.width, range.end - first)));
  else if (edge != Edge::None)
    lanes.count = named(placement.positions, "lanes", minOf(lanes.width, divideUp(range.end - first, range.spacing)));
  lanes.masksRest = schedule.axes[axis].reduced && tiling.form.hasOrderedReductions();
  if (schedule.axes[axis].reduced) {
    lanes.protectedArrays = tiling.accumulating;
    lanes.seldomChanged = tiling.following;
  }
}

} // namespace

Axes Tiling::allAxes() const {
  Axes axes(schedule.axes.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Expr Tiling::registersOf(std::size_t axis) const {
  return shrunk.contains(axis) ? shrunk.at(axis) : schedule.sizeOf(axis, Layer::Registers);
}

Expr Tiling::itemStrideOf(const ScheduledLoop& loop) const {
  Expr stride = number(1);
  for (const ScheduledLoop* inner = &loop + 1; inner != schedule.loops.data() + schedule.loops.size(); ++inner)
    if (inner->layer == Layer::Warps || inner->layer == Layer::Items)
      stride = stride * inner->size;
  return stride;
}

Axes Tiling::axesWhere(bool reduced) const {
  Axes axes = allAxes();
  std::erase_if(axes, [&](std::size_t axis) { return schedule.axes[axis].reduced != reduced; });
  return axes;
}

bool Tiling::hasLanesOn(const Axes& axes) const {
  const std::optional<std::size_t> axis = schedule.laneAxis();
  return axis && contains(axes, *axis);
}

void Tiling::bindDimensions(std::size_t axis, const Expr& position, Block& block) const {
  const std::vector<std::size_t>& dimensions = schedule.axes[axis].dimensions;
  std::vector<Expr> extents;
  for (std::size_t dimension : dimensions)
    extents.push_back(form.dimensions[dimension].extent);
  const std::vector<Expr> digits =
      digitsOf(dimensions.size() > 1 ? named(block, nameOf(axis), position) : position, extents);
  for (std::size_t at = 0; at < dimensions.size(); ++at)
    block.emplace_back(Let{form.dimensions[dimensions[at]].index, digits[at]});
}

Buffer Tiling::allocateRegisters(std::string name, Type element, const Axes& axes, Block& block) {
  std::vector<Expr> shape;
  for (const ScheduledLoop& loop : registerLoops(schedule, axes))
    shape.push_back(loop.size);
  Buffer buffer = makeBuffer({.name = std::move(name), .element = element, .memory = Memory::Private, .shape = shape});
  if (hasLanesOn(axes))
    wide[buffer] = widen(buffer);
  block.emplace_back(Allocate{hasLanesOn(axes) ? wide[buffer] : buffer});
  return buffer;
}

std::vector<Expr> Tiling::subscriptsOf(const Point& point, const Axes& axes) const {
  std::vector<Expr> subscripts;
  for (const ScheduledLoop& loop : registerLoops(schedule, axes))
    subscripts.push_back(point.registers[loop.axis]);
  return subscripts;
}

Block Tiling::forEachRegister(const Axes& axes, const std::function<Block(const Point&)>& body) const {
  return loopOverRegisters(*this, axes, true, body);
}

Block Tiling::forEachPoint(const Axes& axes, const Ranges& ranges, const std::function<Block(const Point&)>& body,
                           bool unrolled) const {
  Axes looped = axes;
  std::erase_if(looped, [&](std::size_t axis) { return !ranges.empty() && ranges[axis].oneRegister; });
  return loopOverRegisters(*this, looped, unrolled, [&](Point& point) {
    Placement placement;
    if (hasLanesOn(axes))
      placement.lanes = {
          .width = schedule.totalOf(Layer::Lanes), .wide = wide, .streams = schedule.streams, .aliases = form.aliases};
    if (!ranges.empty())
      for (std::size_t axis : axes)
        place(*this, axis, ranges[axis], point, placement);
    const Block inside = removeDeadCode(joined(placement.inLanes, substitute(body(point), placement.spread)));
    return branch(placement.isReal,
                  joined(placement.positions, hasLanesOn(axes) ? vectorize(inside, placement.lanes) : inside));
  });
}

Block Tiling::forEachPointStoringLast(const Axes& axes, const Ranges& ranges, const Block& function,
                                      std::string_view suffix,
                                      const std::function<Block(const Block&, const Point&)>& adapt) {
  const Store& last = *function.back().as<Store>();
  Block block;
  const Buffer values = allocateRegisters(last.buffer->name + std::string(suffix), last.value.type(), axes, block);
  append(block, forEachPoint(axes, ranges, [&](const Point& point) {
           Block compute = function;
           compute.back() = Store{values, subscriptsOf(point, axes), last.value};
           return adapt(compute, point);
         }));
  return joined(block, forEachPoint(axes, ranges, [&](const Point& point) {
                  return Block{Store{last.buffer, last.subscripts, load(values, subscriptsOf(point, axes))}};
                }));
}

Expr Tiling::isWhole(const Axes& axes, const Ranges& ranges) const {
  Expr whole = boolConstant(true);
  for (std::size_t axis : axes)
    if (!isNumber(schedule.stepOf(axis), 1) && !ranges[axis].isFitted)
      whole = both(whole, lessEqual(ranges[axis].begin + schedule.stepOf(axis), ranges[axis].end));
  return whole;
}

Ranges withEdge(Ranges ranges, const Axes& axes, Edge edge) {
  for (std::size_t axis : axes)
    if (!ranges[axis].isFitted)
      ranges[axis].edge = edge;
  return ranges;
}

Block nested(std::vector<For> loops, Block body) {
  for (For& loop : std::views::reverse(loops)) {
    loop.body = std::move(body);
    body = {std::move(loop)};
  }
  return body;
}

} // namespace mdh::codegen
